// Package corpus tests archscan on real packages. Fetch them with scripts/fetch-corpus.sh DIR, and
// run ARCHSCAN_CORPUS=DIR go test -tags corpus -timeout 1h ./tools/corpus.
package corpus
