package inventory

// Shard says that an inventory holds one part of a scan that was divided.
type Shard struct {
	// Index counts from 0, and is less than Count.
	Index int `json:"index"`
	Count int `json:"count"`
	// Work is a digest of all that was divided. It is the same in every shard of one scan.
	Work string `json:"work"`
}

// IsValid reports whether there can be such a shard.
func (s Shard) IsValid() bool { return s.Index >= 0 && s.Index < s.Count }
