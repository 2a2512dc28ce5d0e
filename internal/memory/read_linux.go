package memory

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/cocopack/cocopack/internal/packfile"
)

// Read measures a process and all beneath it.
func Read(pid int) (*Snapshot, error) {
	// A process that forks or ends midway leaves pages counted in part only, so a
	// snapshot is taken for sound if the next has the same processes.
	const tries = 3
	snapshot, err := read(pid)
	for try := 0; try < tries && err == nil; try++ {
		next, failure := read(pid)
		if failure != nil || slices.EqualFunc(snapshot.Processes, next.Processes, func(a, b Process) bool { return a.PID == b.PID }) && !snapshot.lost {
			break
		}
		snapshot = next
	}
	return snapshot, err
}

func read(pid int) (*Snapshot, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	job := reader{Snapshot{Packs: []Pack{}, Denied: []int{}}, map[int][]procfs.ProcStat{}, map[string]*packUse{}}
	var root *procfs.ProcStat
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PID == pid {
			root = &stat
		} else if err == nil && stat.PID != os.Getpid() {
			job.children[stat.PPID] = append(job.children[stat.PPID], stat)
		}
	}
	if root == nil {
		return nil, ErrGone
	}
	switch job.add(*root, 0); {
	case slices.Contains(job.Denied, pid):
		return nil, errors.New("permission denied; run this as the user who owns the process, or as root")
	case len(job.Processes) == 0 || job.Processes[0].PID != pid:
		return nil, ErrGone
	}
	for _, path := range slices.Sorted(maps.Keys(job.packs)) {
		use := job.packs[path]
		// Pages that other jobs map too count only in part in the sum.
		job.Packs = append(job.Packs, Pack{path, use.size, max(use.sumPSS, use.mostRSS), len(use.processes)})
	}
	return &job.Snapshot, nil
}

type reader struct {
	Snapshot
	children map[int][]procfs.ProcStat
	packs    map[string]*packUse
}

type packUse struct {
	size, sumPSS, mostRSS int64
	processes             map[int]bool
}

func (r *reader) add(stat procfs.ProcStat, depth int) {
	switch mappings, err := readMappings(stat.PID); {
	case errors.Is(err, fs.ErrPermission):
		r.Denied = append(r.Denied, stat.PID)
	case err != nil || len(mappings) == 0:
		r.lost = r.lost || stat.State != "Z"
	default:
		p := Process{PID: stat.PID, Parent: stat.PPID, Name: stat.Comm, Depth: depth, started: stat.Starttime}
		for _, m := range mappings {
			p.RSS, p.PSS, p.Swap = p.RSS+m.rss, p.PSS+m.pss, p.Swap+m.swap
			p.Anonymous, p.allocated = p.Anonymous+min(m.anonymous, m.private), p.allocated+m.anonymous+m.swap
			if r.notePack(stat.PID, m); strings.Contains(m.permissions, "w") {
				r.written += m.pss
			}
		}
		r.Processes, r.TotalPSS = append(r.Processes, p), r.TotalPSS+p.PSS
	}
	for _, child := range r.children[stat.PID] {
		r.add(child, depth+1)
	}
}

func (r *reader) notePack(pid int, m mapping) {
	if m.permissions != "r--s" {
		return
	}
	use := r.packs[m.path]
	if use == nil {
		inItsView := fmt.Sprintf("/proc/%d/root%s", pid, m.path)
		if !packfile.HasPackName(strings.TrimSuffix(m.path, " (deleted)")) && !packfile.IsPackFile(inItsView) {
			return
		}
		use = &packUse{processes: map[int]bool{}}
		r.packs[m.path] = use
	}
	use.size, use.sumPSS, use.mostRSS = max(use.size, m.size), use.sumPSS+m.pss, max(use.mostRSS, m.rss)
	use.processes[pid] = true
}

type mapping struct {
	permissions, path                        string
	size, rss, pss, private, anonymous, swap int64
}

// readMappings parses smaps, of which package procfs gives only the sums.
func readMappings(pid int) (mappings []mapping, err error) {
	file, err := os.Open(fmt.Sprintf("/proc/%d/smaps", pid))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		name, rest, _ := strings.Cut(lines.Text(), " ")
		if !strings.HasSuffix(name, ":") { // addresses, permissions, offset, device, inode and path
			parts := append(strings.SplitN(rest, " ", 5), "", "", "", "")
			mappings = append(mappings, mapping{permissions: parts[0], path: strings.TrimLeft(parts[4], " ")})
		} else if len(mappings) > 0 {
			kibibytes, _ := strconv.ParseInt(strings.Trim(rest, " kB"), 10, 64)
			mappings[len(mappings)-1].add(name, kibibytes<<10)
		}
	}
	return mappings, lines.Err()
}

func (m *mapping) add(field string, bytes int64) {
	switch field {
	case "Size:":
		m.size = bytes
	case "Rss:":
		m.rss = bytes
	case "Pss:":
		m.pss = bytes
	case "Private_Clean:", "Private_Dirty:":
		m.private += bytes
	case "Anonymous:":
		m.anonymous = bytes
	case "Swap:":
		m.swap = bytes
	}
}
