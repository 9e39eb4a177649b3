# Usage: Rscript peer.R FOLDER [FORMULA DIRECTED SECONDS [ARGUMENTS]]
# With a formula, fit the graph in FOLDER at ergm's defaults, and any further ARGUMENTS
# of ergm(). The last line printed has the CPU seconds, the largest Monte Carlo error in
# standard errors, the log-likelihood and its error, the coefficients, and their errors.
# Without one, write ergm's faux.dixon.high there.
suppressMessages(library(ergm))
args <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(args[1], paste0(name, ".csv"))
if (length(args) == 1) {
  data(faux.dixon.high)
  edges <- as.edgelist(faux.dixon.high)
  nodes <- sapply(c("grade", "race", "sex"), function(a) faux.dixon.high %v% a)
  write.csv(data.frame(source = edges[, 1], target = edges[, 2]), path("edges"), row.names = FALSE)
  write.csv(data.frame(id = seq_len(nrow(nodes)), nodes), path("nodes"), row.names = FALSE)
  cat(format(packageVersion("ergm")))
  quit()
}
nodes <- read.csv(path("nodes"))
edges <- read.csv(path("edges"))
first_mode <- if (is.null(nodes$mode)) FALSE else sum(nodes$mode == 0)
net <- network.initialize(nrow(nodes), directed = as.logical(args[3]), bipartite = first_mode)
if (nrow(edges) > 0) {
  add.edges(net, edges$source, edges$target)
  set.edge.attribute(net, "na", edges$unobserved == 1)
}
for (name in names(nodes)) set.vertex.attribute(net, name, nodes[[name]])
invisible(suppressMessages(ergm(network(diag(4)[4:1, ]) ~ edges)))  # loads what ergm loads lazily

call <- str2lang(sprintf("ergm(%s)", paste(c(paste("net ~", args[2]), args[-(1:4)]), collapse = ", ")))
set.seed(1)
begin <- proc.time()
setTimeLimit(cpu = as.numeric(args[4]))
fit <- try(suppressMessages(eval(call)), silent = TRUE)
setTimeLimit()
seconds <- sum((proc.time() - begin)[1:2])
if (inherits(fit, "try-error")) {
  cat("\n", seconds, "nan nan nan")
} else {
  error <- sqrt(diag(vcov(fit, sources = "estimation")) / diag(vcov(fit, sources = "model")))
  cat("\n", seconds, max(error), logLik(fit), sqrt(attr(logLik(fit), "vcov")),
      coef(fit), sqrt(diag(vcov(fit, sources = "model"))))
}
