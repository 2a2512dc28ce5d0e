package compile

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cocopack/cocopack/compile/internal/input"
	"github.com/cocopack/cocopack/compile/internal/rows"
	"github.com/cocopack/cocopack/internal/packfile"
	"github.com/cocopack/cocopack/schema"
)

// The options that a pack records. Those that are paths are recorded by what
// was read there, so that the pack's bytes do not depend on where files lie.
const (
	optionEncoding  = "encoding"
	optionSplitName = "split-name"
	optionOneBased  = "voc-one-based"
	optionSplit     = "split"
	optionClasses   = "classes"
	optionVG        = "vg"
	optionOccupancy = "occupancy"
)

func (b *build) record(name, value string) {
	b.directory.Options = append(b.directory.Options, packfile.Option{Name: name, Value: strings.ToValidUTF8(value, "?")})
}

func (b *build) recordDigest(name string, digest [16]byte) {
	b.record(name, "xxh3:"+hex.EncodeToString(digest[:]))
}

// Changes returns a line for each way in which the sources, as they are now,
// differ from those that a pack was built from.
//
// The options that the pack records are used again. Options that are paths, such
// as Classes, are compared only if they are given.
func Changes(ctx context.Context, pack string, sources []string, options Options) ([]string, error) {
	mapping, err := packfile.Map(pack)
	if err != nil {
		return nil, named(pack, err)
	}
	defer mapping.Close()
	built, err := packfile.Parse(mapping.Data)
	if err != nil {
		return nil, named(pack, err)
	}
	recorded := func(name string) string {
		if at := slices.IndexFunc(built.Options, func(o packfile.Option) bool { return o.Name == name }); at >= 0 {
			return built.Options[at].Value
		}
		return ""
	}
	options.Split, options.Encoding = cmp.Or(options.Split, recorded(optionSplitName)), cmp.Or(options.Encoding, recorded(optionEncoding))
	b := &build{Options: options, scratchDir: os.TempDir()}
	if err := b.prepare(sources); err != nil {
		return nil, err
	}

	switch {
	case built.Kind == schema.PackKindVoc || b.VG != "" || b.Occupancy != "":
		err = b.withSpareStore(func(store *rows.Store) error {
			b.store = store
			return b.read(ctx)
		})
	case len(sources) > 1 || input.IsDirectoryOrXML(sources[0]):
		return []string{"the pack was built from one file of JSON or one pickle"}, nil
	default:
		b.directory.SourceDigest, err = input.Digest(ctx, sources[0])
		err = named(sources[0], err)
	}
	if err != nil {
		return nil, err
	}

	var changes []string
	if b.directory.SourceDigest != built.SourceDigest {
		changes = append(changes, fmt.Sprintf("the bytes of %s are not those that the pack was built from", strings.Join(sources, " and ")))
	}
	for _, now := range b.directory.Options {
		if now.Name != optionSplitName && now.Name != optionEncoding && now.Value != recorded(now.Name) {
			changes = append(changes, fmt.Sprintf("--%s does not give what the pack was built with", now.Name))
		}
	}
	return changes, nil
}
