package main

// The tests add this file to cmd/bot when they build it with the race detector.
// The detector takes its options from GORACE alone, and bot starts itself with a
// clean environment, as a supervisor for one. Such a process starts over here.

import (
	"os"
	"syscall"
)

var raceReports string // a folder; set by the linker

func init() {
	if os.Getenv("GORACE") != "" {
		return
	}
	options := "atexit_sleep_ms=0 log_path='" + raceReports + "/race'"
	if syscall.Access(raceReports, 2) != nil { // not writable, as in a sandbox: a race must then end the process
		options = "atexit_sleep_ms=0 halt_on_error=1"
	}
	self, err := os.Executable()
	if err == nil {
		err = syscall.Exec(self, os.Args, append(os.Environ(), "GORACE="+options))
	}
	panic(err)
}
