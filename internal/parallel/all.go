package parallel

import "golang.org/x/sync/errgroup"

// All runs tasks on up to threads goroutines, waits for them all, and returns the first error.
func All(threads int, tasks ...func() error) error {
	var running errgroup.Group
	running.SetLimit(threads)
	for _, task := range tasks {
		running.Go(task)
	}
	return running.Wait()
}
