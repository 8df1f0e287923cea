package supervisor

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS has no subreapers. An orphan is known only by its session, so one that
// has also called setsid is missed.
const adoptsOrphans = false

// ProtectMemory does nothing except on Linux.
func ProtectMemory() error { return nil }

func executable() (string, error) { return os.Executable() }

func programAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func adopt(uint64) error { return nil }

func (t tree) recognises(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && session == t.supervisor
}

func processes() []process {
	const zombie = 5 // SZOMB in sys/proc.h
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]process, len(table))
	for i, entry := range table {
		all[i] = process{pid: int(entry.Proc.P_pid), parent: int(entry.Eproc.Ppid), zombie: entry.Proc.P_stat == zombie}
	}
	return all
}
