package launch

import "golang.org/x/sys/unix"

// zombieState is SZOMB of <sys/proc.h>.
const zombieState = 5

// processTable lists the live processes.
func processTable() ([]processEntry, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []processEntry
	for i := range all {
		if p, ok := entryOf(&all[i]); ok {
			table = append(table, p)
		}
	}
	return table, err
}

// lookUpProcess reads a process's entry. ok is false if it has ended, reaped or not.
func lookUpProcess(pid int) (p processEntry, ok bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	return entryOf(info)
}

func entryOf(info *unix.KinfoProc) (p processEntry, ok bool) {
	p = processEntry{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), started: uint64(info.Proc.P_starttime.Nano())}
	p.session, _ = unix.Getsid(p.pid)
	return p, p.pid > 0 && info.Proc.P_stat != zombieState
}

// rawEnvironment returns the variables that a process started with, each ended by a zero byte. Another user's has none.
func rawEnvironment(pid int) []byte {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil
	}
	return afterArguments(data)
}
