package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags before its arguments, because urfave/cli
// takes everything after the first argument for an argument.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) < 2 || app.Command(args[1]) == nil {
		return args, nil
	}
	command, flags, positional := app.Command(args[1]), slices.Clone(args[:2]), []string(nil)
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(flags, rest[:1], positional, rest[1:]), nil
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			positional = append(positional, arg)
		case arg == "-h" || arg == "--help":
			return append(args[:2:2], arg), nil // with an argument it would ask for help on that
		case !takesValue(findFlag(command, arg)):
			flags = append(flags, arg)
		case len(rest) == 1 || strings.HasPrefix(rest[1], "--") || findFlag(command, rest[1]) != nil:
			return nil, usageError("%s needs a value", arg)
		default:
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		}
	}
	return slices.Concat(flags, []string{"--"}, positional), nil
}

// findFlag returns the flag that an argument such as -o names, or nil.
func findFlag(command *cli.Command, arg string) cli.Flag {
	for _, flag := range command.Flags {
		if strings.HasPrefix(arg, "-") && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-")) {
			return flag
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool {
	documented, ok := flag.(cli.DocGenerationFlag)
	return ok && documented.TakesValue()
}

// onlyArgument returns the argument of a command that takes exactly one.
func onlyArgument(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", usageError("%s takes one %s, not %d", c.Command.Name, c.Command.ArgsUsage, c.NArg())
	}
	return c.Args().First(), nil
}

// refuseEmptyFlags keeps an unset variable in a script from turning a flag off.
func refuseEmptyFlags(c *cli.Context) error {
	for _, flag := range c.Command.Flags {
		if text, ok := flag.(*cli.StringFlag); ok && c.IsSet(text.Name) && c.String(text.Name) == "" {
			return usageError("--%s is empty", text.Name)
		}
	}
	return nil
}
