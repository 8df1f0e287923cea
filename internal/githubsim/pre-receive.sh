#!/bin/sh
# Refuses the pushes that GitHub would, in GitHub's words.
while read -r _ new ref; do
	case " $PROTECTED_BRANCHES " in *" ${ref#refs/heads/} "*)
		echo "error: GH006: Protected branch update failed for $ref." >&2
		exit 1
	esac
	case $ref in refs/pull/*)
		echo "error: deny updating a hidden ref" >&2
		exit 1
	esac
	case $new in *[!0]*) ;; *) continue ;; esac # a deletion
	[ "$MAY_CHANGE_WORKFLOWS" = true ] && continue
	file=$(git log --format= --name-only "$new" --not --all -- .github/workflows | head -n 1)
	if [ -n "$file" ]; then
		echo "refusing to allow a GitHub App to create or update workflow \`$file\` without \`workflows\` permission" >&2
		exit 1
	fi
done
