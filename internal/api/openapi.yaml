openapi: 3.0.3
info:
  title: Reprise
  version: "1"
  description: |
    Boards, tasks, runs and questions. A board is called a project in paths and in project_id.

    Every route, this document included, needs a bearer token. A board that is closed to the caller answers 404, as if it
    did not exist. Errors are RFC 9457 problem documents. Lists are oldest first, and a Link header with rel="next" leads
    to the next page.
security:
  - token: []
paths:
  /api/projects:
    get:
      operationId: listProjects
      summary: List the boards that the caller may use
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Boards"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createProject
      summary: Make a local board
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewBoard"}}}}
      responses:
        "201": {$ref: "#/components/responses/Board"}
        "403": {description: The caller is not the operator., content: &problem {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
        "409": {description: The name or the prefix is taken., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}:
    parameters: [{$ref: "#/components/parameters/board"}]
    get:
      operationId: getProject
      summary: Show a board and its settings
      parameters: [{name: sources, in: query, description: Add where each value comes from., schema: {type: boolean}}]
      responses:
        "200": {$ref: "#/components/responses/Board"}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateProject
      summary: Change some of a board's settings
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/BoardUpdate"}}}}
      responses:
        "200": {$ref: "#/components/responses/Board"}
        "400": {description: A value is not valid. Nothing was changed., content: *problem}
        "403": {description: "The caller is no admin, or would lift a cap that the operator set.", content: *problem}
        "409": {description: The repository cannot be changed now., content: *problem}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/hosts:
    parameters: [{$ref: "#/components/parameters/board"}]
    get:
      operationId: listHosts
      summary: List the hosts that a board's agents may connect to under an allowlist
      responses:
        "200": {$ref: "#/components/responses/AllowedHosts"}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/hosts/{host}:
    parameters:
      - $ref: "#/components/parameters/board"
      - {name: host, in: path, required: true, schema: {type: string}}
      - {name: task, in: query, description: "The entry's task_id, if it has one.", schema: {type: string}}
    delete:
      operationId: removeHost
      summary: Take a host off a board's list, to which no setup adds it again
      responses:
        "200": {$ref: "#/components/responses/AllowedHosts"}
        "403": {description: The caller is no admin., content: *problem}
        "404": {description: No such board or entry., content: *problem}
        "409": {description: The host is in the server's settings., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/tasks:
    parameters: [{$ref: "#/components/parameters/board"}]
    get:
      operationId: listTasks
      summary: List a board's tasks by number
      parameters:
        - $ref: "#/components/parameters/column"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Tasks"}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: addTask
      summary: Add a task to a local board
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewTask"}}}}
      responses:
        "201": {$ref: "#/components/responses/Task"}
        "404": {description: No such board., content: *problem}
        "409": {description: The board is a repository's., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/resolve/project:
    get:
      operationId: resolveProject
      summary: Find a board by its name, URL or id
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200": {$ref: "#/components/responses/Board"}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/resolve/task:
    get:
      operationId: resolveTask
      summary: Find a task by its name, URL or id
      parameters:
        - $ref: "#/components/parameters/ref"
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: adoptTask
      summary: Find a task, and make it from GitHub if its board is known
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Reference"}}}}
      responses:
        "200": {$ref: "#/components/responses/Task"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getTask
      summary: Show a task with its comments, questions, runs and history
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/why:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: explainTask
      summary: Say what was decided on a task and what would move it
      responses:
        "200": {$ref: "#/components/responses/Why"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/writes:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: orderTaskWrites
      summary: Retry or dismiss a task's writes that were given up
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WriteOrder"}}}}
      responses:
        "200": {$ref: "#/components/responses/GivenUpWrites"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/writes:
    post:
      operationId: orderAllWrites
      summary: Retry or dismiss the writes that were given up on all of the caller's boards
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/WriteOrder"}}}}
      responses:
        "200": {$ref: "#/components/responses/GivenUpWrites"}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/preview:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: showPreview
      summary: Give the diff and the plan of a task's saved work
      responses:
        "200": {description: "The work, cut to size and masked.", content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        "404": {description: "No such task, or no saved work.", content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/commands:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: command
      summary: Carry out a slash command
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "400": {description: The verb or its arguments are not valid., content: *problem}
        "403": {description: The verb needs admin access., content: *problem}
        "404": {description: No such task., content: *problem}
        "409": {description: Not in the task's present state., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/comments:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: comment
      summary: Add a comment, which acts as one on GitHub would
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewComment"}}}}
      responses:
        "201": {$ref: "#/components/responses/Result"}
        "400": {description: The comment is empty., content: *problem}
        "404": {description: No such task., content: *problem}
        "413": {description: The comment has more than 262144 bytes., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/session:
    parameters: [{$ref: "#/components/parameters/task"}]
    put:
      operationId: linkSession
      summary: Link a person's own session
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "403": {description: Only the operator may link a folder on a server's host., content: *problem}
        "404": {description: No such task., content: *problem}
        "409": {description: A run is live., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/resume-command:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getResumeCommand
      summary: Give the agent's own command for continuing the session
      responses:
        "200": {$ref: "#/components/responses/ResumeCommand"}
        "404": {description: No such task., content: *problem}
        "409": {description: The task has no session that can be resumed., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-runs/{run}:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: getRun
      summary: Show a run
      responses:
        "200": {$ref: "#/components/responses/Run"}
        "404": {description: No such run on this board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-runs/{run}/log:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: getRunLog
      summary: Read or follow a run's log
      parameters:
        - $ref: "#/components/parameters/follow"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Log"}
        "404": {description: No such run on this board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-runs/{run}/questions:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/run"}]
    get:
      operationId: listRunQuestions
      summary: List a run's questions
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Questions"}
        "404": {description: No such run on this board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-questions:
    parameters: [{$ref: "#/components/parameters/board"}]
    get:
      operationId: listProjectQuestions
      summary: List a board's questions
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Questions"}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-questions/{question}/respond:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/question"}]
    post:
      operationId: respond
      summary: Answer a question; the first answer wins
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Response"}}}}
      responses:
        "202": {$ref: "#/components/responses/Result"}
        "400": {description: The response is empty., content: *problem}
        "404": {description: No such question on this board., content: *problem}
        "409": {description: The question is not pending or its run still runs., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-questions/{question}/strike:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/question"}]
    post:
      operationId: strikeAnswer
      summary: Keep agents from finding an answer that no longer holds
      responses:
        "200": {$ref: "#/components/responses/Question"}
        "404": {description: No such question on this board., content: *problem}
        "409": {description: The question has no answer., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-questions/{question}/restore:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/question"}]
    post:
      operationId: restoreAnswer
      summary: Let agents find a struck answer again
      responses:
        "200": {$ref: "#/components/responses/Question"}
        "404": {description: No such question on this board., content: *problem}
        "409": {description: The question has no answer., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/agent-questions:
    get:
      operationId: listQuestions
      summary: List the questions on all of the caller's boards
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Questions"}
        default: {$ref: "#/components/responses/Problem"}
  /api/agent-questions/{question}:
    parameters: [{$ref: "#/components/parameters/question"}]
    get:
      operationId: getQuestion
      summary: Show a question
      responses:
        "200": {$ref: "#/components/responses/Question"}
        "404": {description: No such question., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/notifications:
    get:
      operationId: listNotifications
      summary: List the notifications on all of the caller's boards
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Notifications"}
        default: {$ref: "#/components/responses/Problem"}
  /api/openapi.json:
    get:
      operationId: getOpenAPI
      summary: Give this document
      responses:
        "200": {$ref: "#/components/responses/Document"}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/handoff-tasks:
    parameters: [{$ref: "#/components/parameters/board"}]
    post:
      operationId: addHandoffTask
      summary: Make a local task or a GitHub issue to hand a session to
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/HandoffTask"}}}}
      responses:
        "201": {$ref: "#/components/responses/Task"}
        "404": {description: No such board., content: *problem}
        "409": {description: The board has no repository., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/handoff:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: handOff
      summary: Give a session and its working tree to the bot
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Handoff"}}}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "404": {description: No such task., content: *problem}
        "409": {description: The task is busy or done or has other work saved than the caller has seen., content: *problem}
        "413": {description: The transcript or the bundle is past 64 MiB., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/checkpoint:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getCheckpoint
      summary: Say what is saved of a task
      responses:
        "200": {$ref: "#/components/responses/Saved"}
        "404": {description: No such task., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/checkpoint/bundle:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getCheckpointBundle
      summary: Fetch the stored checkpoint
      responses:
        "200": {$ref: "#/components/responses/Checkpoint"}
        "404": {description: No such task or checkpoint., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/transcript:
    parameters: [{$ref: "#/components/parameters/task"}]
    get:
      operationId: getTranscript
      summary: Fetch a saved session
      parameters:
        - {name: ref, in: query, description: By default the session that ran last., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Transcript"}
        "404": {description: No such task or saved session., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/tasks/{task}/lease:
    parameters: [{$ref: "#/components/parameters/task"}]
    post:
      operationId: takeOver
      summary: Begin a run at the caller's own terminal
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TakeOver"}}}}
      responses:
        "201": {$ref: "#/components/responses/Lease"}
        "404": {description: No such task., content: *problem}
        "409": {description: The task has no session or is busy or done or awaits approval., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-runs/{run}/renew:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: renewLease
      summary: Renew a lease and learn whether its run was stopped
      responses:
        "200": {$ref: "#/components/responses/Run"}
        "403": {description: The caller did not take this lease., content: *problem}
        "404": {description: No such run on this board., content: *problem}
        "409": {description: The lease is lost., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/projects/{board}/agent-runs/{run}/end:
    parameters: [{$ref: "#/components/parameters/board"}, {$ref: "#/components/parameters/run"}]
    post:
      operationId: endRun
      summary: End a leased run and save its work
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Ending"}}}}
      responses:
        "200": {$ref: "#/components/responses/Receipt"}
        "403": {description: The caller did not take this lease., content: *problem}
        "404": {description: No such run on this board., content: *problem}
        "409": {description: The lease is lost., content: *problem}
        "413": {description: The transcript or the bundle is past 64 MiB., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/usage:
    get:
      operationId: showUsage
      summary: Add up what runs on the caller's boards have used
      parameters:
        - {name: by, in: query, schema: {type: string, enum: [board, agent, model, person, day], default: board}}
        - $ref: "#/components/parameters/since"
        - {name: until, in: query, description: "The last day or month, which is included.", schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/format"
      responses:
        "200":
          description: Days in their order, and anything else with the costliest first.
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/UsageRow"}}}
            text/csv: {schema: {type: string}}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
  /api/audit:
    get:
      operationId: listAudit
      summary: List who did what on the caller's boards and account
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of entries. As CSV, all of them.
          headers: {Link: {$ref: "#/components/headers/Link"}}
          content:
            application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}}
            text/csv: {schema: {type: string}}
        "404": {description: No such board., content: *problem}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The operator's token or a personal one from the dashboard.}
  parameters:
    board: {name: board, in: path, required: true, description: The board's id., schema: {type: string}}
    task: {name: task, in: path, required: true, description: The task's id., schema: {type: string}}
    run: {name: run, in: path, required: true, description: The run's id., schema: {type: string}}
    question: {name: question, in: path, required: true, description: The question's id., schema: {type: string}}
    ref: {name: ref, in: query, required: true, description: In any letter case., schema: {type: string}}
    after: {name: after, in: query, description: The key of the last item seen. Link gives it., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    column: {name: column, in: query, schema: {$ref: "#/components/schemas/Column"}}
    status: {name: status, in: query, schema: {$ref: "#/components/schemas/QuestionStatus"}}
    since: {name: since, in: query, description: "The first day or month in UTC, as 2026-03-01 or 2026-03.", schema: {type: string}}
    project: {name: project, in: query, description: Only the board with this id., schema: {type: string}}
    format: {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}}
    follow: {name: follow, in: query, description: Stream the log until the run has ended., schema: {type: boolean}}
  headers:
    Link: {description: The next page if there is one., schema: {type: string}}
  responses:
    Problem:
      description: 400 for a wrong call, 401 without a valid token, 413 past 2 MiB, 429 past the rate, 502 or 503 if GitHub does not answer.
      content: *problem
    Document: {description: This document., content: {application/json: {schema: {type: object}}}}
    Board: {description: The board., content: {application/json: {schema: {$ref: "#/components/schemas/Board"}}}}
    Task: {description: The task., content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
    TaskDetail: {description: The task., content: {application/json: {schema: {$ref: "#/components/schemas/TaskDetail"}}}}
    Why: {description: The explanation., content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}}
    AllowedHosts:
      description: All of the board's allowed hosts.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AllowedHost"}}}}
    GivenUpWrites:
      description: The writes that were acted on. None, if none was given up.
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/GivenUpWrite"}}}}
    Result: {description: What was decided., content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
    ResumeCommand: {description: The command., content: {application/json: {schema: {$ref: "#/components/schemas/ResumeCommand"}}}}
    Run: {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
    Question: {description: The question., content: {application/json: {schema: {$ref: "#/components/schemas/Question"}}}}
    Saved: {description: What is saved., content: {application/json: {schema: {$ref: "#/components/schemas/Saved"}}}}
    Checkpoint: {description: The checkpoint., content: {application/json: {schema: {$ref: "#/components/schemas/Checkpoint"}}}}
    Transcript: {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Transcript"}}}}
    Lease: {description: The run and its input., content: {application/json: {schema: {$ref: "#/components/schemas/Lease"}}}}
    Receipt: {description: The task and what was saved., content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
    Boards:
      description: A page of boards.
      headers: {Link: {$ref: "#/components/headers/Link"}}
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Board"}}}}
    Tasks:
      description: A page of tasks.
      headers: {Link: {$ref: "#/components/headers/Link"}}
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Task"}}}}
    Questions:
      description: A page of questions.
      headers: {Link: {$ref: "#/components/headers/Link"}}
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Question"}}}}
    Notifications:
      description: A page of notifications.
      headers: {Link: {$ref: "#/components/headers/Link"}}
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Notification"}}}}
    Log:
      description: A page of lines. With follow, one LogLine on each line, and a blank line now and then.
      headers: {Link: {$ref: "#/components/headers/Link"}}
      content:
        application/json: {schema: {type: array, items: {$ref: "#/components/schemas/LogLine"}}}
        application/x-ndjson: {schema: {type: string}}
  schemas:
    Column: {type: string, enum: [todo, in_progress, need_input, review, done]}
    Mode: {type: string, enum: [manual, command, auto]}
    QuestionStatus: {type: string, enum: [pending, answered, expired, cancelled]}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: What went wrong and what to do.}
        field: {type: string, description: The setting at fault.}
    Settings:
      type: object
      properties:
        # Made from internal/setting by go test ./internal/setting -update
        resume_mode: {type: string, enum: [manual, command, auto], description: "What resumes a waiting task: nothing (manual), an explicit request (command), or also a mention (auto)."}
        follow_up: {type: boolean, description: "In auto mode, a mention also starts a new task or continues one in review, and the agent takes up requested changes and failed checks."}
        include_strangers: {type: boolean, description: "Prompts also carry comments by people without write access. They can never start a run, but their words could mislead one."}
        trusted_bots: {type: array, items: {type: string}, description: "Bots whose comments reach the agent, and whose label starts a task. Give their logins, such as renovate[bot]. If empty: none."}
        agent: {type: string, description: "The agent for new tasks. If empty: the server's default."}
        process: {type: string, description: "The stages that new tasks go through. If empty: no stages."}
        branch_prefix: {type: string, description: "Starts the names of new tasks' branches. If empty: none."}
        question_expiry_seconds: {type: integer, description: "How long a question waits for its answer. If 0: never."}
        push_checkpoints: {type: boolean, description: "Unfinished work is pushed to the task's branch. Without this, that branch is never pushed, and bot restore asks the server."}
        budget_usd: {type: number, description: "What one task may spend. If 0: no limit."}
        daily_usd: {type: number, description: "What the board may spend in a day. If 0: no limit."}
        budget_tokens: {type: integer, description: "Tokens without a price that one task may use. If 0: no limit."}
        daily_tokens: {type: integer, description: "Tokens without a price that the board may use in a day. If 0: no limit."}
        max_live_runs: {type: integer, description: "How many runs the board may have at once. If 0: no limit."}
        # End of what is made from internal/setting
    BoardUpdate:
      allOf:
        - $ref: "#/components/schemas/Settings"
        - type: object
          properties:
            reset: {type: array, items: {type: string}, description: The settings that are to follow their defaults again.}
            repo: {type: string, description: A local board's git repository. An absolute path or a git URL.}
    Board:
      allOf:
        - $ref: "#/components/schemas/Settings"
        - type: object
          required: [id, name, local, status, prefix, repo, created_at]
          properties:
            id: {type: string}
            name: {type: string}
            local: {type: boolean}
            status: {type: string, enum: [active, archived, suspended, uninstalled, deleted]}
            prefix: {type: string, description: Of a local board's task names.}
            repo: {type: string, description: A local board's git repository.}
            sources: {$ref: "#/components/schemas/Sources"}
            own_settings: {type: array, items: {type: string}, description: The settings that do not follow their defaults.}
            warnings: {type: array, items: {type: string}, description: "In the reply to a change: what was saved, but will not work yet."}
            created_at: {type: string, format: date-time}
    Sources:
      type: object
      required: [values]
      properties:
        values:
          type: array
          items:
            type: object
            required: [key, value, source]
            properties:
              key: {type: string}
              value: {type: string, description: In words.}
              source: {type: string, description: "default, board_defaults, set-up, an entry under boards, this board, or a file."}
        notes: {type: array, items: {type: string}, description: On what could not be read.}
    NewBoard:
      type: object
      required: [name]
      properties:
        name: {type: string}
        prefix: {type: string, description: By default WRK for the first board and then the start of the name.}
        repo: {type: string, description: An absolute path or a git URL.}
    NewTask:
      type: object
      required: [title]
      properties:
        title: {type: string}
        body: {type: string}
        key: {type: string, description: Any text. The same task with the same key is made once.}
    Reference:
      type: object
      required: [ref]
      properties:
        ref: {type: string, description: "owner/repo#12, its URL, WRK-1 or an id."}
    Task:
      type: object
      required: [id, name, board_id, board, number, title, url, column, phase, wait_reason, slug, branch, pull_branch,
        pull_number, agent_session, process, usage, created_at, updated_at]
      properties:
        id: {type: string}
        name: {type: string}
        board_id: {type: string}
        board: {type: string}
        number: {type: integer}
        title: {type: string}
        url: {type: string, description: On GitHub. Empty on a local board.}
        column: {$ref: "#/components/schemas/Column"}
        phase: {type: string, description: The running process's stage or else the column.}
        wait_reason: {type: string}
        slug: {type: string}
        branch: {type: string}
        pull_branch: {type: string}
        pull_number: {type: integer, description: 0 until Reprise has opened one.}
        agent_session: {allOf: [{$ref: "#/components/schemas/Session"}], nullable: true}
        process: {allOf: [{$ref: "#/components/schemas/Process"}], nullable: true}
        usage: {$ref: "#/components/schemas/Usage"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    TaskDetail:
      allOf:
        - $ref: "#/components/schemas/Task"
        - type: object
          required: [body, comments, questions, runs, history]
          properties:
            body: {type: string}
            comments: {type: array, items: {$ref: "#/components/schemas/Comment"}}
            questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
            runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
            history: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
    Session:
      type: object
      required: [tool, ref, ref_type, working_dir, linked_at, managed, host]
      properties:
        tool: {type: string}
        ref: {type: string}
        ref_type: {type: string, enum: [uuid, opaque]}
        working_dir: {type: string}
        linked_at: {type: string, format: date-time}
        managed: {type: boolean}
        host: {type: string, description: Where a linked session's folder is.}
    Link:
      type: object
      required: [tool, ref, working_dir]
      properties:
        tool: {type: string}
        ref: {type: string}
        working_dir: {type: string, description: An absolute path.}
        host: {type: string, description: By default the server's own.}
    ResumeCommand:
      allOf:
        - $ref: "#/components/schemas/Session"
        - type: object
          required: [argv]
          properties:
            argv: {type: array, items: {type: string}, description: To be run in working_dir.}
    Process:
      type: object
      required: [template, stage, status, stages, awaiting_approval]
      properties:
        template: {type: string}
        stage: {type: string}
        status: {type: string, enum: [running, paused, completed]}
        stages: {type: array, items: {type: string}}
        awaiting_approval: {type: boolean}
    Usage:
      type: object
      required: [input_tokens, output_tokens, cost_usd]
      properties:
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        cached_tokens: {type: integer, description: "Input that was read from the provider's cache, beside input_tokens."}
        unpriced_tokens: {type: integer, description: "Those whose cost is unknown, and so not in cost_usd."}
    Comment:
      type: object
      required: [id, author, author_type, body, created_at]
      properties:
        id: {type: string}
        author: {type: string}
        author_type: {type: string, enum: [human, agent, bot]}
        body: {type: string}
        created_at: {type: string, format: date-time}
    NewComment:
      type: object
      required: [body]
      properties:
        body: {type: string}
        as: {type: string, enum: [human, agent], description: What an agent writes resumes nothing.}
        key: {type: string, description: Any text. The same comment with the same key is stored and acted on once.}
        seen: {type: string, description: As for a command. It binds only a comment with a mention or a command.}
    UsageRow:
      type: object
      required: [key, runs, input_tokens, output_tokens, cost_usd, unpriced_tokens, pull_requests, merged, cached_tokens]
      properties:
        key: {type: string, description: "A board's name, an agent, a model, a login or a date."}
        runs: {type: integer}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cost_usd: {type: number}
        unpriced_tokens: {type: integer, description: Those that cost_usd does not cover.}
        pull_requests: {type: integer, description: That were opened.}
        merged: {type: integer}
        cached_tokens: {type: integer, description: "Input read from the provider's cache, beside input_tokens."}
    AuditEntry:
      type: object
      required: [time, actor, action, board, task, detail, actor_id, subject, before, after]
      properties:
        time: {type: string, format: date-time}
        actor: {type: string}
        action: {type: string}
        board: {type: string, description: Its name. Empty for what concerns an account or the server.}
        task: {type: string, description: "Its name at the time, or empty."}
        detail: {type: string, description: The subject and its values in a line.}
        actor_id: {type: integer, format: int64, description: GitHub's. 0 for the operator.}
        subject: {type: string}
        before: {type: string}
        after: {type: string}
    HistoryEntry:
      type: object
      required: [timestamp, action, actor, actor_detail, changes, metadata]
      properties:
        timestamp: {type: string, format: date-time}
        action: {type: string}
        actor: {type: string, enum: [user, agent, system]}
        actor_detail: {type: string}
        actor_id: {type: integer, format: int64, description: GitHub's.}
        changes: {type: object, additionalProperties: {$ref: "#/components/schemas/Change"}}
        metadata: {$ref: "#/components/schemas/Metadata"}
    Change:
      type: object
      required: [from, to]
      properties:
        from: {type: string}
        to: {type: string}
    Metadata:
      type: object
      properties:
        trigger_comment: {type: string}
        reason: {type: string}
    Command:
      type: object
      required: [verb]
      properties:
        verb: {type: string, description: The word after /agent.}
        args: {type: string}
        seen: {type: string, description: "The standing from the task's why. If that has changed, the command is refused with 409."}
    Result:
      type: object
      required: [outcome, action, reply, task, run]
      properties:
        outcome: {type: string, description: What was decided and why.}
        action: {type: string, description: The action of the last history entry that it added. Empty if the task did not change.}
        reply: {type: string, description: Markdown if there is more to say.}
        task: {$ref: "#/components/schemas/Task"}
        run: {allOf: [{$ref: "#/components/schemas/Run"}], nullable: true, description: The run that was queued or changed.}
        comment: {$ref: "#/components/schemas/Comment"}
        question: {$ref: "#/components/schemas/Question"}
    Run:
      type: object
      required: [id, task_id, project_id, status, reason, resumed_from, agent, stage, trigger, node, doing, question_id, summary,
        usage, created_at, started_at, ended_at]
      properties:
        id: {type: string}
        task_id: {type: string}
        project_id: {type: string}
        status: {type: string, enum: [queued, running, paused, completed, failed, cancelled]}
        reason: {type: string}
        resumed_from: {type: string, nullable: true}
        agent: {type: string}
        stage: {type: string}
        trigger: {type: string}
        node: {type: string}
        doing: {type: string}
        question_id: {type: string, nullable: true}
        summary: {type: string, description: The agent's final message.}
        notes: {type: string, description: 'What the runner left out, or did unasked; a line each.'}
        usage: {$ref: "#/components/schemas/Usage"}
        created_at: {type: string, format: date-time}
        started_at: {type: string, format: date-time, nullable: true}
        ended_at: {type: string, format: date-time, nullable: true}
    LogLine:
      type: object
      required: [n, at, kind, text]
      properties:
        "n": {type: integer}
        at: {type: string, format: date-time}
        kind: {type: string}
        text: {type: string}
    Question:
      type: object
      required: [id, run_id, agent_id, project_id, task_id, task, question, options, response, responded_by, responded_at, status,
        notification_id, created_at, updated_at]
      properties:
        id: {type: string}
        run_id: {type: string, nullable: true, description: Null if it was made with block.}
        agent_id: {type: string, description: The agent's name.}
        project_id: {type: string}
        task_id: {type: string}
        task: {type: string, description: The task's name.}
        question: {type: string}
        options: {type: array, items: {$ref: "#/components/schemas/Option"}}
        response: {type: string, nullable: true}
        responded_by: {type: string, nullable: true}
        responded_at: {type: string, format: date-time, nullable: true}
        struck_by: {type: string, description: Who said that the answer no longer holds.}
        status: {$ref: "#/components/schemas/QuestionStatus"}
        notification_id: {type: string}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    Option:
      type: object
      required: [label, value, description]
      properties:
        label: {type: string}
        value: {type: string}
        description: {type: string}
    Response:
      type: object
      description: At least one of the two must be given.
      properties:
        response: {type: string, description: "An option's value, label or number, or free text."}
        text: {type: string, description: "Never read as an option. It is the answer if response is empty, and otherwise a remark on it."}
    Notification:
      type: object
      required: [id, type, importance, title, message, project_id, task_id, source_type, source_id, question_id, actions,
        action_url, status, created_at, updated_at]
      properties:
        id: {type: string}
        type: {type: string, enum: [agent_question]}
        importance: {type: string, enum: [important]}
        title: {type: string}
        message: {type: string}
        project_id: {type: string}
        task_id: {type: string}
        source_type: {type: string, enum: [agent_run, task]}
        source_id: {type: string, description: The run that asked or else the task.}
        question_id: {type: string}
        actions: {type: array, items: {$ref: "#/components/schemas/Option"}}
        action_url: {type: string, nullable: true, description: For a question without options.}
        status: {$ref: "#/components/schemas/QuestionStatus"}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    Preview:
      type: object
      required: [commit, missing, has_plan, changed_files, added, removed, plans, files]
      properties:
        commit: {type: string, description: The checkpoint.}
        missing: {type: string, description: "If not empty, why the work cannot be shown."}
        has_plan: {type: boolean}
        changed_files: {type: integer, description: "This and the counts of lines cover the whole diff, also past the 300 files that are listed."}
        added: {type: integer}
        removed: {type: integer}
        plans: {type: array, items: {$ref: "#/components/schemas/Plan"}}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
    Plan:
      type: object
      required: [path, text, binary, cut]
      properties:
        path: {type: string}
        text: {type: string}
        binary: {type: boolean, description: Or encrypted.}
        cut: {type: boolean, description: The text is not whole.}
    File:
      type: object
      required: [path, from, status, added, removed, binary, patch, cut]
      properties:
        path: {type: string}
        from: {type: string, description: "Its earlier path, if it was renamed."}
        status: {type: string, enum: [added, deleted, renamed, changed]}
        added: {type: integer}
        removed: {type: integer}
        binary: {type: boolean, description: "Or encrypted, or larger than 1 MiB."}
        patch: {type: string, description: "The hunks of a unified diff, after any change of mode. It is for reading, not for applying."}
        cut: {type: boolean, description: The patch is not whole.}
    Why:
      type: object
      required: [task, resume_mode, next, standing, deliveries, waiting_events, troubled_writes]
      properties:
        task: {$ref: "#/components/schemas/Task"}
        resume_mode: {$ref: "#/components/schemas/Mode"}
        next: {type: string, description: What would move the task now.}
        standing: {type: string, description: "Changes with the task's column, last run, question and approval. Send it as seen."}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}, description: The latest 20.}
        waiting_events: {type: array, items: {$ref: "#/components/schemas/WaitingEvent"}}
        troubled_writes: {type: array, items: {$ref: "#/components/schemas/TroubledWrite"}}
    Delivery:
      type: object
      required: [id, event, action, sender, outcome, received_at]
      properties:
        id: {type: string}
        event: {type: string}
        action: {type: string}
        sender: {type: string}
        outcome: {type: string}
        received_at: {type: string, format: date-time}
    WaitingEvent:
      type: object
      required: [delivery_id, kind, sender, attempts]
      properties:
        delivery_id: {type: string}
        kind: {type: string}
        sender: {type: string}
        attempts: {type: integer}
    TroubledWrite:
      type: object
      required: [key, kind, problem, failures, retry_at]
      properties:
        key: {type: string}
        kind: {type: string}
        problem: {type: string}
        failures: {type: integer}
        retry_at: {type: string, format: date-time, nullable: true, description: Null once it is given up.}
    WriteOrder:
      type: object
      required: [action]
      properties:
        action: {type: string, description: Either retry or dismiss.}
        key: {type: string, description: "Of one write, as in troubled_writes. Left out, all are meant."}
    AllowedHost:
      type: object
      required: [host, source]
      properties:
        host: {type: string, description: "As host, *.host or host:port."}
        source: {type: string, enum: [operator, setup, request]}
        task_id: {type: string, description: Set if it is allowed for that task alone.}
        task: {type: string, description: The name of the task in which it was used or asked for.}
        added_by: {type: string, description: The admin who granted the request.}
        added_at: {type: string, format: date-time}
    GivenUpWrite:
      type: object
      required: [task, key, kind, problem]
      properties:
        task: {type: string, description: Its name.}
        key: {type: string}
        kind: {type: string}
        problem: {type: string}
    Revision:
      type: object
      description: One state of a task's saved work. A field is empty while nothing is saved.
      required: [commit, transcript]
      properties:
        commit: {type: string}
        transcript: {type: string, description: Differs for each save.}
    Saved:
      type: object
      required: [revision, agent_session, agent]
      properties:
        revision: {$ref: "#/components/schemas/Revision"}
        agent_session: {allOf: [{$ref: "#/components/schemas/Session"}], nullable: true}
        agent: {allOf: [{$ref: "#/components/schemas/Agent"}], nullable: true}
        base: {type: string, description: The branch that the work is for. Absent for the default one.}
        unapproved: {type: string, description: "A fork's commit that the work builds on, until it is approved."}
    Agent:
      type: object
      required: [kind]
      properties:
        kind: {type: string, description: A built-in agent's name or acp. Empty for a custom one.}
        resume: {type: array, items: {type: string}, description: A custom or ACP agent's command.}
        state: {type: array, items: {type: string}, description: What holds an ACP agent's session in its home.}
        hide: {type: array, items: {type: string}, description: What an ACP agent must not load from a working tree.}
    Transcript:
      type: object
      required: [ref, version, data]
      properties:
        ref: {type: string}
        version: {type: string}
        data: {type: string, format: byte}
    Checkpoint:
      type: object
      required: [head, commit]
      properties:
        head: {type: string, description: The last real commit.}
        commit: {type: string, description: On top of head with the uncommitted work.}
        bundle: {type: string, format: byte, description: What the remote may lack. Absent if it was given everything.}
    Work:
      type: object
      properties:
        transcript: {type: string, format: byte}
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
    Receipt:
      type: object
      required: [task, revision]
      properties:
        task: {$ref: "#/components/schemas/Task"}
        revision: {$ref: "#/components/schemas/Revision"}
        reply: {type: string, description: "Markdown, if there is more to say, such as what was not kept."}
        no_push: {type: boolean, description: The checkpoint must stay off the task's branch.}
    HandoffTask:
      type: object
      required: [title, tool]
      properties:
        title: {type: string}
        tool: {type: string}
    Handoff:
      allOf:
        - $ref: "#/components/schemas/Work"
        - type: object
          required: [tool, ref, replaces]
          properties:
            tool: {type: string}
            ref: {type: string}
            replaces: {$ref: "#/components/schemas/Revision"}
    TakeOver:
      type: object
      required: [host]
      properties:
        host: {type: string}
    Lease:
      allOf:
        - $ref: "#/components/schemas/Saved"
        - type: object
          required: [run, seconds, prompt, left_out, news]
          properties:
            run: {$ref: "#/components/schemas/Run"}
            seconds: {type: number, description: How long it lasts without a renewal.}
            prompt: {type: string}
            left_out: {type: integer, description: Strangers' comments that the prompt lacks.}
            news: {type: array, items: {$ref: "#/components/schemas/Comment"}, description: What the session has not seen.}
    Ending:
      allOf:
        - $ref: "#/components/schemas/Work"
        - type: object
          properties:
            failure: {type: string, description: The reason. Absent after a success.}
            summary: {type: string}
            read: {type: boolean, description: The session holds the lease's prompt.}
            left_out: {type: integer}
            paths: {type: array, items: {type: string}, maxItems: 32}
