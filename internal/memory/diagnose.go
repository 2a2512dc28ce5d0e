package memory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/internal/plain"
)

const (
	// noise is the growth, in bytes, that any Python process may show.
	noise = 8 << 20
	// FewestSnapshots is how many it takes to tell steady growth from a step.
	FewestSnapshots = 4
)

// Diagnosis is one cause of growth, or that there is none.
type Diagnosis struct {
	Cause   string `json:"cause"`         // "copy-on-read", "allocation", "flat" or "unknown"
	PID     int    `json:"pid,omitempty"` // of the process that allocates most
	Bytes   int64  `json:"bytes"`
	Message string `json:"message"`
}

// History follows a job from snapshot to snapshot. Its zero value is ready.
type History struct {
	lives      map[identity]*life
	snapshots  int
	mostCopied int64 // by the workers that were alive at one time
}

type identity struct {
	pid     int
	started uint64
}

type life struct {
	first, last Process
	allocated   []int64 // at each snapshot
	isParent    bool
}

// Add records the next snapshot.
func (h *History) Add(s *Snapshot) {
	if h.lives == nil {
		h.lives = map[identity]*life{}
	}
	var copied int64
	for i, p := range s.Processes {
		l := h.lives[identity{p.PID, p.started}]
		if l == nil {
			l = &life{first: p}
			h.lives[identity{p.PID, p.started}] = l
		}
		l.last, l.allocated = p, append(l.allocated, p.allocated)
		// A parent's pages also turn private when its workers merely end.
		l.isParent = l.isParent || i+1 < len(s.Processes) && s.Processes[i+1].Depth > p.Depth
		if !l.isParent {
			copied += l.copied()
		}
	}
	h.snapshots, h.mostCopied = h.snapshots+1, max(h.mostCopied, copied)
}

// copied returns the growth of private memory that no allocation explains.
func (l *life) copied() int64 {
	return max(0, l.last.Anonymous-l.first.Anonymous-max(0, l.last.allocated-l.first.allocated))
}

// steadyGrowth returns what was allocated and kept, unless that was in one step,
// as when a process starts.
func (l *life) steadyGrowth() int64 {
	const parts = FewestSnapshots
	if len(l.allocated) < parts {
		return 0
	}
	// What it never fell below again, which leaves out batches that come and go.
	floor := func(part int) int64 { return slices.Min(l.allocated[part*len(l.allocated)/parts:]) }
	rises := 0
	for part := 1; part < parts; part++ {
		if floor(part)-floor(part-1) > noise/parts/2 {
			rises++
		}
	}
	if rises < 2 {
		return 0
	}
	return floor(parts-1) - floor(0)
}

// Diagnose returns the causes of growth, the largest first, or that there is none.
func (h *History) Diagnose() (found []Diagnosis) {
	if h.mostCopied > noise {
		found = append(found, Diagnosis{"copy-on-read", 0, h.mostCopied, fmt.Sprintf(
			"workers turned %s of inherited pages private. Python writes to an object whenever it reads it, "+
				"so each worker copies the annotations. A pack cures this.", plain.Memory(h.mostCopied))})
	}
	var most Diagnosis
	for _, l := range h.lives {
		// A worker that started near the end is still setting itself up.
		if growth := l.steadyGrowth(); growth > max(noise, most.Bytes) && len(l.allocated) >= h.snapshots/4 {
			most = Diagnosis{"allocation", l.last.PID, growth, fmt.Sprintf(
				"process %d keeps allocating, at least %s so far. Look for something that it collects, such as losses "+
					"logged without detach(), or predictions. A pack does not cure this.", l.last.PID, plain.Memory(growth))}
		}
	}
	switch {
	case most.Bytes > 0:
		found = append(found, most)
	case found == nil && h.snapshots < FewestSnapshots:
		return []Diagnosis{{Cause: "unknown", Message: "the job was not seen for long enough; watch it for longer, or more often."}}
	case found == nil:
		return []Diagnosis{{Cause: "flat", Message: "no process kept growing. If the total is too high all the same, see which processes hold it."}}
	}
	slices.SortFunc(found, func(a, b Diagnosis) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return found
}
