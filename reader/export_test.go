package reader

import "io"

// ExportInBatches is Export with batches of a size in bytes, so that small packs have many.
func (p *Pack) ExportInBatches(w io.Writer, threads, size int) error {
	return p.export(w, batching{threads: threads, size: size})
}
