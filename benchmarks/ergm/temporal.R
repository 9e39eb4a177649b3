# Usage: Rscript temporal.R FOLDER FORMULA
# Fits sampson_waves with tergm, or households with ergm.multi, at their defaults. The
# last line printed has the same numbers as that of peer.R.
args <- commandArgs(trailingOnly = TRUE)
ties <- read.csv(file.path(args[1], "edges.csv"))
roster <- read.csv(file.path(args[1], "nodes.csv"))
is_panel <- !is.null(ties$wave)
suppressMessages(if (is_panel) library(tergm) else library(ergm.multi))

as_network <- function(nodes, ties) {
  net <- network.initialize(nrow(nodes), directed = is_panel)
  ties <- ties[ties$source %in% nodes$id, ]
  add.edges(net, match(ties$source, nodes$id), match(ties$target, nodes$id))
  for (name in names(nodes)) set.vertex.attribute(net, name, nodes[[name]])
  if (!is_panel) net %n% "weekday" <- nodes$weekday[1] == 1
  net
}
if (is_panel) {
  nets <- NetSeries(lapply(split(ties, ties$wave), as_network, nodes = roster))
  estimate <- function(formula) tergm(formula, estimate = "CMLE")
  warm_up <- nets ~ Form(~edges) + Persist(~edges)
} else {
  nets <- Networks(lapply(split(roster, roster$household), as_network, ties = ties))
  estimate <- ergm
  warm_up <- Networks(rep(list(network(diag(4)[4:1, ])), 2)) ~ N(~edges)
}
invisible(suppressMessages(estimate(warm_up)))  # loads what the packages load lazily

set.seed(1)
begin <- proc.time()
fit <- suppressMessages(estimate(as.formula(paste("nets ~", args[2]))))
seconds <- sum((proc.time() - begin)[1:2])
variances <- diag(vcov(fit, sources = "model"))
error <- sqrt(diag(vcov(fit, sources = "estimation")) / variances)
cat("\n", seconds, max(error), logLik(fit), sqrt(attr(logLik(fit), "vcov")),
    coef(fit), sqrt(variances))
