// Package resume is Reprise's domain: tasks, the resume rule, mentions, slash
// commands and prompts. It does no I/O.
//
// Everything that can happen to a task is an [Event]. [Decide] takes the task's
// [State] and one event, and returns a [Decision]: the new rows, the history
// that explains them and the writes that GitHub is owed. The caller commits a
// decision whole or not at all.
//
// The JSON form of these types is what the store keeps, so their tags are part
// of the database format.
package resume
