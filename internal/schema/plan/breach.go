package plan

// Breach is the error for an ExportState or ImportState that breaks its rules. In play such a method damages some other
// value much later, through the plain data that the library reuses, so tests look for the breach itself.
type Breach struct {
	Rule string // what the method did, and the remedy

	// Want and Got are two encodings of the whole value, which differ in the fields that show the breach. If they are
	// nil, Path names the field.
	Want, Got []byte
	Path      string
}

func (b *Breach) Error() string { return b.Rule }

const (
	exportShares = "ExportState left its argument sharing memory with the value; copy each slice, map and pointer, as kernel.Copy does"
	exportSkips  = "ExportState left data from an earlier call in its argument; overwrite every field, and cut every slice to its length"
	exportVaries = "ExportState gives different data for the same value; do not range over a map, and do not change the value"
	importKeeps  = "ImportState kept memory of its argument; copy each slice, map and pointer, as kernel.Copy does"
	importSkips  = "ImportState did not leave the value as it was exported; replace all that the value held, and keep the order of the data"
)
