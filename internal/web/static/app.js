// The dashboard's one script. It keeps a page up to date, and sends forms that
// have a data-api attribute to the API as JSON. The server renders everything else.

const RETRY_MS = 3000;
const TYPING_PAUSE_MS = 150;
const COPIED_MS = 2000;
const NEAR_END_PX = 40;

/** Attributes that hold the visitor's own state, which a refresh leaves alone. */
const OWN_ATTRIBUTES = new Set(["open", "style", "data-state"]);

/** @param {Element} element */
const keyOf = (element) => `${element.tagName}#${element.id}`;

/**
 * Makes an element equal to a fresh copy while keeping its nodes, and with them
 * the focus, the scroll position and whatever is being typed.
 * @param {Element} element
 * @param {Element} fresh
 */
function patch(element, fresh) {
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.has(name) || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  if (element.matches("output, [data-own]")) return; // this script fills these

  /** @type {Map<string, Element[]>} */
  const spare = new Map();
  for (const child of element.children) {
    const alike = spare.get(keyOf(child)) ?? [];
    alike.push(child);
    spare.set(keyOf(child), alike);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = child instanceof Element && spare.get(keyOf(child))?.shift();
    if (!kept) return child;
    if (!kept.isEqualNode(child)) patch(kept, child);
    return kept;
  });
  // Moving a node would cost it the focus, so the unwanted go first and the rest stay put.
  const keep = new Set(wanted);
  for (const child of [...element.childNodes]) if (!keep.has(child)) child.remove();
  let next = element.firstChild;
  for (const child of wanted) {
    if (child === next) next = child.nextSibling;
    else element.insertBefore(child, next);
  }
}

/**
 * The questions to keep on the page even if they have been settled.
 * @param {boolean} tidy whether to let go of those that hold no draft
 */
function shownQuestions(tidy) {
  return [...document.querySelectorAll("[data-question]")]
    .filter((card) => !tidy || !card.matches(".settled") || card.querySelector("textarea")?.value)
    .map((card) => card.getAttribute("data-question"))
    .join(" ");
}

/**
 * Moves unsent text to the composer if its own box has left the page, as when
 * someone else has approved.
 * @param {HTMLTextAreaElement} box
 * @param {boolean} focus whether the visitor was typing there
 */
function rescueDraft(box, focus) {
  const composer = document.querySelector("#composer textarea");
  if (box.isConnected || !box.value.trim() || !(composer instanceof HTMLTextAreaElement) || !composer.form) return;
  composer.value = [composer.value, box.value].filter(Boolean).join("\n\n");
  box.value = "";
  report(composer.form, "done", "The task moved on before your text was sent, so it is kept here.");
  if (focus) composer.focus();
}

/** The steps of the page's log if its reader has scrolled back, and none while they follow its end. */
function stepsBeingRead() {
  const log = document.querySelector("[data-follow]");
  return log && log.scrollHeight - log.scrollTop - log.clientHeight >= NEAR_END_PX ? [...log.children] : [];
}

/** Notes the reader's place in the log, and returns what brings them back to it after a change. */
function markPlace() {
  const log = document.querySelector("[data-follow]");
  if (!log) return () => {};
  const depthOf = (/** @type {Element} */ step) => step.getBoundingClientRect().bottom - log.getBoundingClientRect().top;
  const step = stepsBeingRead().find((step) => depthOf(step) > 0);
  if (!step) return () => log.scrollTo(0, log.scrollHeight);
  const depth = depthOf(step);
  return () => (step.isConnected ? log.scrollBy(0, depthOf(step) - depth) : log.scrollTo(0, 0));
}

/** @param {boolean} tidy */
async function fetchAndPatch(tidy) {
  const firstStep = stepsBeingRead()[0]?.id.replace("step-", "") ?? "";
  const response = await fetch(location.href, { headers: { "Reprise-Shown": shownQuestions(tidy), "Reprise-First-Step": firstStep } });
  if (response.status >= 500) throw new Error(response.statusText);
  if (!response.ok || response.redirected) return location.reload(); // signed out, or no longer allowed
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const main = document.querySelector("main");
  const freshMain = fresh.querySelector("main");
  if (!main || !freshMain) throw new Error("not a page of the dashboard");

  const returnToPlace = markPlace();
  document.title = fresh.title;
  const boxes = [...main.querySelectorAll("textarea")];
  const typingIn = document.activeElement;
  const unsaved = edits();
  patch(main, freshMain);
  restore(unsaved);
  for (const box of boxes) if (box.form?.dataset.state !== "sending") rescueDraft(box, box === typingIn);
  returnToPlace();
  explainDraft();
}

let lastRefresh = Promise.resolve();
let refreshWaits = false;

/** Brings the page up to date. Calls made while one is under way share the next. */
function refresh(tidy = false) {
  if (refreshWaits) return lastRefresh;
  refreshWaits = true;
  lastRefresh = lastRefresh.then(async () => {
    refreshWaits = false;
    try {
      await fetchAndPatch(tidy);
      showOffline(false);
    } catch {
      showOffline(true);
      setTimeout(refresh, RETRY_MS);
    }
  });
  return lastRefresh;
}

/** @param {boolean} offline */
function showOffline(offline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !offline);
}

/** @type {EventSource | undefined} */
let stream;

/** Listens only while the tab is in view: a browser allows few connections to one server. */
function listen() {
  stream?.close();
  const url = document.body.dataset.events;
  if (!url || document.hidden) return;
  const source = (stream = new EventSource(url));
  source.addEventListener("change", () => refresh());
  source.addEventListener("end", () => location.reload());
  source.addEventListener("error", () => {
    source.close();
    setTimeout(() => source === stream && refresh().then(listen), RETRY_MS);
  });
}

/**
 * Shows what became of a form. Messages are Markdown, of which only code is marked up.
 * @param {HTMLFormElement} form
 * @param {"sending" | "done" | "warned" | "error"} state
 * @param {string} message
 */
function report(form, state, message) {
  form.dataset.state = state;
  const parts = message.split(/```\w*\n?|`/).map((text, i) => {
    return i % 2 ? Object.assign(document.createElement("code"), { textContent: text.trim() }) : text;
  });
  form.querySelector("output")?.replaceChildren(...parts);
}

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @param {Field} field */
function isChanged(field) {
  if (field instanceof HTMLSelectElement) return !field.selectedOptions[0]?.defaultSelected;
  if (field instanceof HTMLInputElement && field.matches("[type=radio], [type=checkbox]")) return field.checked !== field.defaultChecked;
  return field.value !== field.defaultValue;
}

/** @param {Field} field */
const stateOf = (field) => (field instanceof HTMLInputElement && field.matches("[type=radio], [type=checkbox]") ? field.checked : field.value);

const settingFields = () => [.../** @type {NodeListOf<Field>} */ (document.querySelectorAll("[data-changes-only] :is(input, select)"))];

/** What the visitor has changed in a form of settings, and not yet saved. */
const edits = () => new Map(settingFields().filter(isChanged).map((field) => [field, stateOf(field)]));

/**
 * Makes a form of settings show these edits, and the server's values elsewhere.
 * @param {Map<Field, string | boolean>} kept
 */
function restore(kept) {
  for (const field of settingFields().filter((field) => !kept.has(field) && isChanged(field))) {
    if (field instanceof HTMLSelectElement) field.selectedIndex = [...field.options].findIndex((option) => option.defaultSelected);
    else if (field instanceof HTMLInputElement && typeof stateOf(field) === "boolean") field.checked = field.defaultChecked;
    else field.value = field.defaultValue;
  }
  for (const [field, state] of kept) {
    if (stateOf(field) !== state) Object.assign(field, typeof state === "boolean" ? { checked: state } : { value: state });
  }
}

/**
 * Rounds to a whole number, but never to the 0 that means no limit.
 * @param {number} amount
 */
const scaled = (amount) => Math.round(amount) || Math.sign(amount);

/** @param {Field} field */
function valueOf(field) {
  if (field instanceof HTMLInputElement && field.type === "checkbox") return field.checked;
  if ("list" in field.dataset) return field.value.split(/[\s,]+/).filter(Boolean);
  if (field.type !== "number") return field.value;
  return field.dataset.scale ? scaled(Number(field.value) * Number(field.dataset.scale)) : Number(field.value);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter a named button adds its value
 */
function bodyOf(form, submitter) {
  /** @type {Record<string, string | number | boolean | string[]>} */
  const body = {};
  const fields = /** @type {NodeListOf<Field>} */ (form.querySelectorAll("input:not([type=radio]), input:checked, select, textarea"));
  for (const field of fields) {
    // A setting that was not touched goes on following the server's default.
    if (!("changesOnly" in form.dataset) || isChanged(field)) body[field.name] = valueOf(field);
  }
  if (body.reset) {
    body.reset = new FormData(form).getAll("reset").map(String);
    for (const name of body.reset) delete body[name];
  }
  if (submitter instanceof HTMLButtonElement && submitter.name) body[submitter.name] = submitter.value;
  if ("keyed" in form.dataset) body.key = keyFor(form);
  return JSON.stringify(body);
}

/** @type {WeakMap<HTMLFormElement, string>} */
const keys = new WeakMap();

/**
 * The key by which the server knows a request again. It lasts until one is known to have arrived.
 * @param {HTMLFormElement} form
 */
function keyFor(form) {
  const key = keys.get(form) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keys.set(form, key);
  return key;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function send(form, submitter) {
  if (form.matches("[data-state=sending], [data-once][data-state=done]")) return;
  const [method, url] = (form.dataset.api ?? "").split(" ");
  const body = bodyOf(form, submitter);
  const box = form.querySelector("textarea");
  const sent = box?.value ?? "";
  const saving = edits();
  if ("changesOnly" in form.dataset && saving.size === 0) return report(form, "warned", "Nothing has been changed.");
  /**
   * @param {"done" | "warned" | "error"} state
   * @param {string} message
   */
  const conclude = (state, message) => {
    const header = document.querySelector("form#commands");
    // The page's header speaks for a form that has left the page meanwhile, until the next is sent.
    if (header instanceof HTMLFormElement) report(header, form.isConnected ? "done" : state, form.isConnected ? "" : message);
    report(form, state, message);
    if (box) rescueDraft(box, false);
  };
  report(form, "sending", "Sending…");
  try {
    const response = await fetch(url, { method, body, headers: { "Content-Type": "application/json" } });
    /** @type {{detail?: string, reply?: string, id?: string, warnings?: string[]}} */
    const result = await response.json();
    if (response.ok) keys.delete(form);
    if (response.ok && box?.value.startsWith(sent)) box.value = box.value.slice(sent.length);
    await refresh();
    if (!response.ok) {
      const signedOut = response.status === 401 && "You are signed out. Sign in again in another tab, then retry.";
      return conclude("error", signedOut || result.detail || `The server answered ${response.status}.`);
    }
    // What was edited while the form was on its way is still unsaved.
    if ("changesOnly" in form.dataset) restore(new Map([...edits()].filter(([field, state]) => saving.get(field) !== state)));
    else if (!box || form.dataset.opens) form.reset();
    if (result.warnings) return conclude("warned", [form.dataset.done ?? "Done.", ...result.warnings].join("\n"));
    if (form.dataset.opens) location.assign(form.dataset.opens + result.id);
    conclude("done", form.dataset.done ?? result.reply ?? "");
  } catch {
    conclude("error", "The server could not be reached. Please try again.");
  }
}

let draftTimer = 0;
let draftsRead = 0;

/** Shows under the composer what its comment would do, which only the server's rules know. */
async function explainDraft() {
  const box = document.querySelector("[data-draft-of]");
  const hint = document.getElementById("mention-seen");
  if (!(box instanceof HTMLTextAreaElement) || !hint) return;
  const turn = ++draftsRead;
  const body = new URLSearchParams({ body: box.value, task: box.dataset.draftOf ?? "" });
  const response = box.value ? await fetch("/mentions", { method: "POST", body }).catch(() => null) : null;
  /** @type {{hint?: string}} */
  const reading = response?.ok ? await response.json() : {};
  const html = reading.hint ?? "";
  if (turn === draftsRead && hint.innerHTML !== html) hint.innerHTML = html;
}

/** @param {Element} button */
async function copy(button) {
  const code = button.previousElementSibling;
  const output = button.querySelector("output");
  if (!code || !output) return;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    output.value = "Copied";
  } catch {
    getSelection()?.selectAllChildren(code); // browsers keep the clipboard from plain HTTP
    output.value = "Selected";
  }
  setTimeout(() => (output.value = ""), COPIED_MS);
}

document.addEventListener("submit", (event) => {
  if (event.target instanceof HTMLFormElement && event.target.dataset.api) {
    event.preventDefault();
    send(event.target, event.submitter);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement && target.dataset.draftOf) {
    clearTimeout(draftTimer);
    draftTimer = setTimeout(explainDraft, TYPING_PAUSE_MS);
  }
  const saved = target instanceof Element && target.closest("form[data-done]:is([data-state=done], [data-state=warned])");
  if (saved instanceof HTMLFormElement) report(saved, "done", "");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target instanceof HTMLTextAreaElement) {
    const button = event.target.form?.querySelector("button:not([formnovalidate])");
    if (button instanceof HTMLButtonElement) button.click();
  }
});

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("visibilitychange", () => {
  if (stream && !document.hidden) refresh(true);
  listen();
});

const atOnce = document.querySelector("[data-submit-at-once]");
if (atOnce instanceof HTMLFormElement) atOnce.submit();
if (!location.hash) document.querySelector("[data-follow]")?.scrollTo(0, 1e9);
listen();
