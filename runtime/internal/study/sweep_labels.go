package study

import (
	"slices"
	"sync"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

// columnLabels finds the labels of the entries of a sweep's columns, where all points agree on them.
type columnLabels struct {
	mutex    sync.Mutex
	byColumn map[int][]string
}

// see takes note of a cell that a worker has just found, if it is a field of a result.
func (c *columnLabels) see(worker *Workspace, model *lower.Model, scope *lower.Scope, e *dsl.Expr, column int) {
	if e.Form != dsl.Field || e.Args[0].Form != dsl.Name && e.Args[0].Form != dsl.Field {
		return
	}
	owner, _ := worker.attempt(model, e.Args[0], scope)
	result, isResult := owner.(interface{ view() View })
	if !isResult {
		return
	}
	labels := result.view().EntryLabels(worker, e.Name)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if before, seen := c.byColumn[column]; seen && !slices.Equal(before, labels) {
		labels = nil
	}
	c.byColumn[column] = labels
}

// EntryLabels names the entries of a field of a result, or is nil.
func (v View) EntryLabels(w *Workspace, field string) []string {
	return w.EntryLabels(v.Model, v.Layout, field)
}
