"""The C-SVC solver: arrays in, arrays out, for all the binary tasks of a decomposition at once.

Each *task* is problem (1) of Fan, Chen and Lin (2005):

    minimise  alpha @ Q @ alpha / 2 - sum(alpha)  with  0 <= alpha <= C  and  y @ alpha = 0

The code keeps signed coefficients, `coef = y * alpha`, so that the decision function is
`f(x) = coef @ K(samples, x) + bias`. A sample's *gradient* is `y * f(x) - 1`, which is the paper's
gradient plus `y * bias`. A sample with no coefficient is a *violator* if its gradient is negative.

A fit proceeds as follows.

1. `Problem` sorts the samples by class and lists the tasks. `solve` prepares the samples so that
   kernel values are matrix products, and splits the tasks into batches that fit in memory.
2. If enough tasks would use the whole kernel matrix and it fits, it is cached. Otherwise the
   training set grows in *stages*, each solved roughly as a warm start for the next.
3. A *scan* computes the gradients of samples in all tasks together, each kernel value only once.
4. Each task then shrinks to an *active set*: its support vectors, its violators and the samples
   nearest to its margin. From those it takes one *working set* after another, computes that
   block of the kernel matrix, and runs SMO on it.
5. A bound shows that most shrunk samples cannot have become violators. The task recomputes the
   others itself if that is cheap, or else waits for the next scan. Steps 3 to 5 repeat until
   libsvm's stopping rule holds on every sample.

Tasks are instead solved *separately*, driven from Python, if there is only one, if the problem is
small, or if the samples are sparse or the kernel is indefinite, precomputed or narrow. Such a task
takes the same steps, but keeps the kernel matrix of its active set, and has all threads fill it.

Kernel values are single precision wherever an estimate of the rounding error allows it. The files,
from the top down:

- `path`: solving for one or more values of C.
- `model`, `prediction`, `duels`: a fitted model, its margins, and a shortcut to its votes.
- `problem`, `state`: the input and output; the coefficients and gradients in between.
- `stages`, `scan`: steps 2 and 3, and the loop around steps 3 to 5.
- `shrinking`, `working_set`, `smo`, `ranking`: steps 4 and 5, for one task.
- `separate`, `task`, `active_set`: the same for separate tasks, and for one of them.
- `active_matrix`, `blocks`, `narrow`: the matrix that such a task keeps, and the sources of it.
- `expansion`, `sums`, `kernel_cache`, `panels`, `kernel`: kernel values and their weighted sums.

References
----------
R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working Set Selection Using Second Order Information for
Training Support Vector Machines", Journal of Machine Learning Research 6, 2005.

C.-C. Chang and C.-J. Lin, "LIBSVM: A Library for Support Vector Machines", ACM Transactions on
Intelligent Systems and Technology 2(3), 2011.
"""
