# Summarise formulas with ergm, for terms.py: Rscript terms.R job.json answers.json
suppressMessages({library(ergm); library(ergm.multi)})
paths <- commandArgs(TRUE)
job <- jsonlite::fromJSON(paths[1], simplifyVector = FALSE)
as_matrix <- function(rows) do.call(rbind, lapply(rows, unlist))

as_network <- function(graph) {
  cut <- function(x) if (graph$first) x[1:graph$first, -(1:graph$first)] else x
  net <- network(cut(as_matrix(graph$ties)), directed = graph$directed,
                 bipartite = if (graph$first) graph$first else FALSE)
  for (name in names(graph$nodes)) net %v% name <- unlist(graph$nodes[[name]])
  for (name in names(graph$values)) net %n% name <- graph$values[[name]]
  net %n% "W" <- cut(as_matrix(graph$W))
  net
}
graphs <- lapply(job$graphs, function(parts) {
  if (length(parts) == 1) as_network(parts[[1]]) else Networks(lapply(parts, as_network))
})

answers <- lapply(job$cases, function(case) {
  net <- graphs[[case[[1]]]]
  W <- net %n% "W"
  tryCatch({
    found <- suppressMessages(suppressWarnings(summary(as.formula(paste("net ~", case[[2]])))))
    list(names = as.list(names(found)), values = as.list(unname(found)))
  }, error = function(e) list(error = conditionMessage(e)))
})
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = 12)
