package main

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"os"

	"github.com/cocopack/cocopack/internal/text"
	"github.com/cocopack/cocopack/verify"
)

// printedReport is a report with the examples to print, which may be too many to hold.
type printedReport struct {
	*verify.Report
	examples func(verify.Finding) iter.Seq2[verify.Example, error]
	close    func()
}

func withFirstExamples(report *verify.Report) printedReport {
	examples := func(finding verify.Finding) iter.Seq2[verify.Example, error] {
		return func(yield func(verify.Example, error) bool) {
			for _, example := range finding.Examples {
				if !yield(example, nil) {
					return
				}
			}
		}
	}
	return printedReport{report, examples, func() {}}
}

func withAllExamples(listing *verify.Listing) printedReport {
	return printedReport{listing.Report, listing.Examples, listing.Close}
}

func (r printedReport) print(ctx context.Context, path string, asJSON bool) error {
	out := bufio.NewWriter(cancellable{ctx, os.Stdout}) // which keeps its first error
	var err error
	if asJSON {
		err = r.writeJSON(out)
	} else {
		err = r.writeText(out, path)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func (r printedReport) writeText(out *bufio.Writer, path string) error {
	writeLine := func(format string, args ...any) error {
		_, err := fmt.Fprintln(out, text.Printable(fmt.Sprintf(format, args...)))
		return err
	}
	counts := map[verify.Severity]int{}
	for _, finding := range r.Findings {
		counts[finding.Severity] += finding.Count
		_ = writeLine("%s %s (%s): %s", finding.Severity, finding.Code, text.Count(finding.Count), finding.Message)
		more := finding.Count
		for example, err := range r.examples(finding) {
			if err == nil {
				err = writeLine("    %s%s", placeOf(example), example.Detail)
			}
			if err != nil {
				return err
			}
			more--
		}
		if more > 0 {
			_ = writeLine("    and %s more", text.Count(more))
		}
	}
	verdict := "failed"
	if r.OK {
		verdict = "ok"
	}
	return writeLine("%s: %s, with %s and %s", path, verdict,
		text.Counted(counts[verify.Error], "error"), text.Counted(counts[verify.Warning], "warning"))
}

func placeOf(example verify.Example) string {
	switch {
	case example.Path == "":
		return ""
	case example.ID == nil:
		return example.Path + ": "
	}
	return example.Path + ", id " + string(example.ID) + ": "
}

// writeJSON writes what marshalling a verify.Report gives, an example at a time.
func (r printedReport) writeJSON(out *bufio.Writer) error {
	fmt.Fprintf(out, `{"ok":%t,"findings":[`, r.OK)
	for i, finding := range r.Findings {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		message, _ := printableJSON(finding.Message) // a string never fails
		fmt.Fprintf(out, `{"code":%q,"severity":%q,"count":%d,"message":%s,"examples":[`,
			finding.Code, finding.Severity, finding.Count, message)
		if err := r.writeExamples(out, finding); err != nil {
			return err
		}
		_, _ = out.WriteString("]}")
	}
	_, err := out.WriteString("]}\n")
	return err
}

func (r printedReport) writeExamples(out *bufio.Writer, finding verify.Finding) error {
	separator := ""
	for example, err := range r.examples(finding) {
		if err != nil {
			return err
		}
		encoded, err := printableJSON(example)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "%s%s", separator, encoded); err != nil {
			return err
		}
		separator = ","
	}
	return nil
}
