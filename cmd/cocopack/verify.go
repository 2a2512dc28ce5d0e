package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cocopack/cocopack/internal/plain"
	"github.com/cocopack/cocopack/verify"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:        "verify",
		Usage:       "check a pack for damage",
		ArgsUsage:   "PACK",
		Description: "Exits with 1 if anything is wrong.\n\nExample: cocopack verify train.cpk",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the findings as JSON", DisableDefaultText: true},
		},
		Action: runVerify,
	}
}

func runVerify(c *cli.Context) error {
	path, err := onlyArgument(c)
	if err != nil {
		return err
	}
	report, err := verify.File(c.Context, path)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		_, err = fmt.Print(plain.Printable(describe(path, report)))
	}
	if !report.OK {
		return cmp.Or(err, errReported)
	}
	return err
}

func describe(path string, report *verify.Report) string {
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintf(&text, "%s %s (%s): %s\n", finding.Severity, finding.Code, plain.Count(finding.Count), finding.Message)
		for _, example := range finding.Examples {
			fmt.Fprintf(&text, "    %s\n", example.Detail)
		}
	}
	if report.OK {
		return text.String() + path + ": ok\n"
	}
	return text.String() + path + ": failed\n"
}
