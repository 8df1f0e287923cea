#!/bin/sh
# Refuses the pushes that GitHub would, in GitHub's words.
set -f

# matches reports whether the ref is a branch that one of the patterns in $1 names.
matches() {
	for pattern in $1; do
		case $ref in refs/heads/$pattern) return 0 ;; esac
	done
	return 1
}

violates() {
	printf 'error: GH013: Repository rule violations found for %s.\n\n- %s\n\n' "$ref" "$1" >&2
	exit 1
}

exists() { case $1 in *[!0]*) return 0 ;; *) return 1 ;; esac; }

# unknown_lfs_objects prints those that the new commits point at and nobody has uploaded.
unknown_lfs_objects() {
	git rev-list --objects --no-object-names --filter=blob:limit=1024 "$new" --not --all | git cat-file --batch | tr -d '\000' |
		LC_ALL=C sed -n '/^[0-9a-f]* blob [0-9]*$/{n;/^version https:..git-lfs.github.com.spec.v1$/{n;s|^oid sha256:\(\(..\)\(..\)[0-9a-f]*\)$|\2/\3/\1|p;};}' |
		while read -r path; do [ -f "lfs/objects/$path" ] || echo "    ${path##*/}"; done
}

# novel_workflows prints those of the new tip's workflow files that no branch has as they are.
# So a branch that is merely behind is refused too, as users report.
novel_workflows() {
	workflows=$(git ls-tree -r "$new" -- .github/workflows)
	[ -n "$workflows" ] || return 0
	known=$(git for-each-ref --format='%(objectname)' refs/heads | while read -r tip; do git ls-tree -r "$tip" -- .github/workflows; done)
	echo "$workflows" | grep -vxF -e "$known" | cut -f 2
}

if [ -n "$FAIL_WITH" ]; then
	echo "$FAIL_WITH" >&2
	exit 1
fi

while read -r old new ref; do
	case " $PROTECTED_BRANCHES " in *" ${ref#refs/heads/} "*)
		echo "error: GH006: Protected branch update failed for $ref." >&2
		exit 1
	esac
	case $ref in refs/pull/*)
		echo "error: deny updating a hidden ref" >&2
		exit 1
	esac
	if ! exists "$new"; then
		matches "$NO_DELETIONS" && violates "Cannot delete this branch"
		continue
	fi
	if exists "$old" && matches "$NO_FORCE_PUSHES" && ! git merge-base --is-ancestor "$old" "$new"; then
		violates "Cannot force-push to this branch"
	fi
	if matches "$NO_UNSIGNED"; then
		for commit in $(git rev-list "$new" --not --branches); do
			git cat-file commit "$commit" | grep -q '^gpgsig ' || violates "Commits must have verified signatures."
		done
	fi
	unknown=$(unknown_lfs_objects)
	if [ -n "$unknown" ]; then
		count=$(($(echo "$unknown" | wc -l)))
		[ "$count" = 1 ] || plural=s
		printf "error: GH008: Your push referenced at least %s unknown Git LFS object%s:\n%s\nTry to push them with 'git lfs push --all'.\n" "$count" "$plural" "$unknown" >&2
		exit 1
	fi
	[ "$MAY_CHANGE_WORKFLOWS" = true ] && continue
	file=$({ git log --format= --name-only "$new" --not --all -- .github/workflows; novel_workflows; } | head -n 1)
	if [ -n "$file" ]; then
		echo "refusing to allow a GitHub App to create or update workflow \`$file\` without \`workflows\` permission" >&2
		exit 1
	fi
done
