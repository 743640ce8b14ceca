package inventory

// Declaration is what a package tells an installer about the GPUs and drivers that it is for.
type Declaration struct {
	// Path is the file that says so: a conda package's record, or a wheel's variant.json.
	Path string `json:"path"`
	// Label names a wheel's variant.
	Label string `json:"label,omitempty"`
	Terms []Term `json:"terms,omitempty"`
	// Fault says why the file could not be read, and Line where.
	Fault string `json:"fault,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Term is one condition as it was written: "cuda-arch" and ">=7.5", or "nvidia :: sm_arch" and "90_real".
type Term struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Line is 0 if it is not known.
	Line int `json:"line,omitempty"`
}
