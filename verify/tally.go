package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/reader"
)

const maxExamples = 5

// record is a row of a table.
type record struct {
	table    string
	position int // in the source
	reader.Value
}

func (r record) id() reader.Value {
	if r.table == packfile.ScenesTable {
		return r.Get("sample_idx")
	}
	return r.Get("id")
}

// tally counts faults, and keeps the examples that come first in the source.
type tally struct {
	of    [codeCount]faults
	spool *spool // takes every example of the codes that list all; it may be nil
}

// faults are those of one code.
type faults struct {
	count    int
	last     spot // so that each record counts once
	examples []placed
	listsAll bool
	all      []spot // of every fault, if it lists all
}

// tables are in the order of examples, which is that of most files. The last is for faults in no record.
var tables = []string{
	packfile.PromptsTable, packfile.ImagesTable, packfile.ScenesTable, packfile.CategoriesTable, packfile.AnnotationsTable, "",
}

// spot is where a record is in the source. It is small, since there may be one for each record.
type spot struct {
	table    uint8 // among tables
	position int32
	offset   int64 // of its example in the spool
}

func (a spot) compare(b spot) int {
	return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.position, b.position))
}

// placed is an example with what sorts it.
type placed struct {
	spot
	Example
}

// blank returns an empty tally that lists what t does.
func (t *tally) blank() tally {
	blank := tally{spool: t.spool}
	for c := range codeCount {
		blank.of[c].listsAll = t.of[c].listsAll
	}
	return blank
}

// add counts a fault of a record. Arguments that are values are shown as JSON.
func (t *tally) add(c code, r record, format string, args ...any) {
	entry := &t.of[c]
	at := spot{table: uint8(slices.Index(tables, r.table)), position: int32(r.position)}
	if entry.count > 0 && entry.last == at {
		return
	}
	entry.count++
	entry.last = at

	isAmongFirst := len(entry.examples) < maxExamples || entry.examples[maxExamples-1].compare(at) >= 0
	isSpooled := entry.listsAll && t.spool != nil
	if isAmongFirst || isSpooled { // or else spare the formatting
		example := exampleOf(r, format, args)
		if isSpooled {
			at.offset = t.spool.write(example)
		}
		if isAmongFirst {
			entry.keep(placed{at, example})
		}
	}
	if entry.listsAll {
		entry.all = append(entry.all, at)
	}
}

func exampleOf(r record, format string, args []any) Example {
	for i, arg := range args {
		if value, ok := arg.(reader.Value); ok {
			args[i] = show(value)
		}
	}
	example := Example{Detail: fmt.Sprintf(format, args...)}
	if r.table != "" {
		example.Path = fmt.Sprintf("%s[%d]", r.table, r.position)
		example.ID = idJSON(r.id())
	}
	return example
}

// addGeneral counts a fault that is not in one record.
func (t *tally) addGeneral(c code, format string, args ...any) {
	unique := record{position: t.of[c].count} // so that add takes no two for one record
	t.add(c, unique, format, args...)
}

func (f *faults) keep(examples ...placed) {
	all := append(f.examples, examples...)
	slices.SortStableFunc(all, func(a, b placed) int { return a.compare(b.spot) })
	f.examples = all[:min(len(all), maxExamples)]
}

func (t *tally) merge(other *tally) {
	for c := range codeCount {
		entry, more := &t.of[c], &other.of[c]
		entry.count += more.count
		entry.all = append(entry.all, more.all...)
		entry.keep(more.examples...)
	}
}

func (t *tally) report(options Options) *Report {
	report := &Report{OK: true, Findings: []Finding{}}
	for c := range codeCount {
		if t.of[c].count == 0 || slices.Contains(options.Ignore, codes[c].name) {
			continue
		}
		finding := Finding{Code: codes[c].name, Severity: c.severity(), Count: t.of[c].count, Message: codes[c].message}
		for _, example := range t.of[c].examples {
			finding.Examples = append(finding.Examples, example.Example)
		}
		report.Findings = append(report.Findings, finding)
		if finding.Severity == Error || options.Strict {
			report.OK = false
		}
	}
	return report
}

// show keeps a name in another script readable, where JSON would escape it.
func show(v reader.Value) string {
	if written, ok := v.Text(); ok {
		return text.Quote(written)
	}
	return v.String()
}

// idJSON returns nil for what is no id, or would not fit a report.
func idJSON(id reader.Value) json.RawMessage {
	const longest = 1000 // bytes
	if k, ok := packfile.MapKeyOf(id); !ok || k.Size() > longest {
		return nil
	}
	var written bytes.Buffer
	err := id.WriteJSON(&written)
	if err != nil || written.Len() > longest || !json.Valid(written.Bytes()) { // Infinity is not valid
		return nil
	}
	return written.Bytes()
}
