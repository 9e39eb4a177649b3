# Records tergm's statistics and long fits on Sampson's waves, as reference.json.
# Usage: Rscript reference.R FOLDER_OF_sampson_waves > reference.json
suppressMessages(library(tergm))
path <- function(name) file.path(commandArgs(TRUE)[1], name)
ties <- read.csv(path("edges.csv"))
roster <- read.csv(path("nodes.csv"))
series <- function(directed) NetSeries(lapply(split(ties, ties$wave), function(wave) {
  A <- matrix(0, nrow(roster), nrow(roster))
  A[cbind(wave$source, wave$target) + 1] <- 1
  net <- network(if (directed) A else pmax(A, t(A)), directed = directed)
  for (name in c("group", "cloisterville")) net %v% name <- roster[[name]]
  net
}))
quoted <- function(x) encodeString(x, quote = '"')
listed <- function(x) paste0("[", paste(x, collapse = ", "), "]")
on <- function(waves, formula) as.formula(paste("waves ~", formula))

shared <- c('edges + nodematch("group", diff=TRUE) + nodecov("cloisterville")',
            "triangle + isolates + gwesp(0.5, fixed=TRUE) + dsp(0:1)",
            'F(~triangle + edges, ~nodematch("group"))',
            "edges + twopath, lm=~.Time", "edges, ~0 + factor(.TimeID), label='a'",
            "edges + triangle, subset=~.Time == 2")
own <- list(c("mutual + asymmetric + ttriple + idegree(0:2) + gwodegree(0.3, fixed=TRUE)"),
            c("degree(0:2) + kstar(2) + gwdegree(0.3, fixed=TRUE) + concurrent"))
summaries <- character()
for (directed in c(TRUE, FALSE)) {
  waves <- series(directed)
  for (operator in c("Form", "Persist", "Diss", "Cross", "Change")) {
    for (inner in c(shared, own[[2 - directed]])) {
      formula <- sprintf("%s(~%s)", operator, inner)
      values <- suppressMessages(summary(on(waves, formula)))
      summaries <- c(summaries, listed(c(quoted(formula), tolower(directed),
        listed(quoted(names(values))), listed(signif(values, 10)))))
    }
  }
}

waves <- series(TRUE)
formulas <- c("Form(~edges + mutual) + Persist(~edges + mutual)",
  paste('Form(~edges + mutual + nodematch("group") + gwesp(0.5, fixed=TRUE)) +',
        'Diss(~edges + mutual + nodematch("group") + gwesp(0.5, fixed=TRUE))'),
  'Cross(~edges + mutual + nodematch("group")) + Change(~edges + mutual)')
control <- control.ergm(seed = 1, MCMLE.effectiveSize = 3000, MCMC.samplesize = 8000,
                        MCMLE.termination = "Hummel")
fits <- sapply(formulas, function(formula) {
  fit <- suppressMessages(tergm(on(waves, formula), estimate = "CMLE",
                                control = control.tergm(CMLE.ergm = control)))
  sprintf('{"formula": %s, "names": %s, "coef": %s, "stderr": %s, "loglik": %.2f}',
    quoted(formula), listed(quoted(names(coef(fit)))), listed(round(coef(fit), 4)),
    listed(round(sqrt(diag(vcov(fit, sources = "model"))), 4)), logLik(fit))
})
cat('{"summaries": [\n', paste(summaries, collapse = ",\n"), '\n], "fits": [\n',
    paste(fits, collapse = ",\n"), "\n]}\n", sep = "")
