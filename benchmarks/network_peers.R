# Times one solve by glassoFast or huge, for benchmarks/network_peers.py.
# Arguments: job (cold, warm or huge), folder, rows, columns, tolerance, lambda, earlier lambda.
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]
folder <- arguments[2]
numbers <- as.numeric(arguments[-(1:2)])
rows <- numbers[1]
columns <- numbers[2]
tolerance <- numbers[3]  # huge has none to set
lambda <- numbers[4]
input <- matrix(readBin(file.path(folder, "input"), "double", rows * columns), rows)

# Without a matrix of penalties, glassoFast penalises the diagonal too.
off_diagonal <- function(lambda) lambda * (1 - diag(rows))

if (job == "huge") {
  suppressMessages(library(huge))
  took <- system.time(fit <- huge(input, lambda, method = "mb", sym = "and", verbose = FALSE))
  entries <- Matrix::summary(as(fit$beta[[1]], "CsparseMatrix"))
  entries <- cbind(entries$j, entries$i, entries$x)
} else {
  library(glassoFast)
  penalty <- off_diagonal(lambda)
  if (job == "warm") {
    near <- glassoFast(input, off_diagonal(numbers[5]), thr = tolerance)
    took <- system.time(fit <- glassoFast(
      input, penalty, thr = tolerance, start = "warm", w.init = near$w, wi.init = near$wi
    ))
  } else {
    took <- system.time(fit <- glassoFast(input, penalty, thr = tolerance))
  }
  places <- which(fit$wi != 0, arr.ind = TRUE)
  entries <- cbind(places, fit$wi[places])
}
writeBin(c(took[["elapsed"]], t(entries)), file.path(folder, "output"))
