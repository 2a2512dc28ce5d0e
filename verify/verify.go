// Package verify checks packs. What it finds is data, for programs and people.
package verify

import (
	"context"
	"fmt"

	"github.com/cocopack/cocopack/internal/damage"
	"github.com/cocopack/cocopack/internal/packfile"
)

// Severity is "error" or "warning".
type Severity string

// The severities of a finding.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one kind of fault, however often it occurs.
type Finding struct {
	Code     string    `json:"code"`
	Severity Severity  `json:"severity"`
	Count    int       `json:"count"`
	Message  string    `json:"message"`
	Examples []Example `json:"examples"` // the first few
}

// Example is one occurrence of a fault.
type Example struct {
	Detail string `json:"detail"`
}

// Report is the result of checking a pack.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

const maxExamples = 5

// File checks every byte of the pack at path. Damage is a finding; an error
// means that the file could not be judged, as when it is no pack at all.
func File(ctx context.Context, path string) (*Report, error) {
	mapping, err := packfile.Map(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer mapping.Close()
	faults, err := damage.Find(ctx, mapping.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(faults) == 0 {
		return &Report{OK: true, Findings: []Finding{}}, nil
	}
	finding := Finding{
		Code: "damaged", Severity: Error, Count: len(faults),
		Message: "The pack is not as it was written, so training would read wrong values. Build or copy it again.",
	}
	for _, fault := range faults[:min(len(faults), maxExamples)] {
		finding.Examples = append(finding.Examples, Example{Detail: fault})
	}
	return &Report{Findings: []Finding{finding}}, nil
}
