package supervisor

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

// ProtectMemory closes this process's environment, memory and open files to
// other processes of the same user, and turns off its core dumps. It does not
// hold against root, and does nothing except on Linux.
func ProtectMemory() error {
	return os.NewSyscallError("protecting process memory", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// executable names the running binary even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// programAttributes gives the program its own group, so that its "kill 0" spares the supervisor.
func programAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// adopt makes orphaned descendants our children, and marks all descendants so
// that Run can find them should we be killed. The mark is a value of
// RLIMIT_LOCKS, which Linux does not enforce, and which survives fork, exec,
// setsid and a cleared environment.
func adopt(mark uint64) error {
	// A lowered hard limit refuses the mark. The run is still supervised.
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: unix.RLIM_INFINITY})
	return os.NewSyscallError("becoming a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func (t tree) recognises(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == t.mark
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// readProcess parses "pid (name) state parent …", in which the name may hold anything.
func readProcess(pid int) (process, bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, stat, _ := strings.Cut(string(data), "(")
	nameEnd := strings.LastIndexByte(stat, ')')
	if nameEnd < 0 {
		return process{}, false
	}
	p := process{pid: pid, name: stat[:nameEnd]}
	var state string
	_, err := fmt.Sscan(stat[nameEnd+1:], &state, &p.parent)
	p.zombie = state == "Z"
	return p, err == nil
}
