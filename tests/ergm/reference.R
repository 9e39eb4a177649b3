# Compute the answers in reference.json with the R package ergm.
#
# Usage: Rscript tests/ergm/reference.R [--data FOLDER] [SECTION ...]
#
# The file lists its own cases, so to add one, add its data set and formula there and run
# this script. The named sections are computed again (by default, all), and the others are
# kept. Without --data, only the cases on generated graphs are computed. FOLDER holds a
# folder for each data set, with edges.csv and nodes.csv, and nodes numbered from 0.
#
# The section more_statistics needs ergm 4.6.0, because 4.12.0 miscounts reciprocated
# two-paths, so it is computed only when it is named.
#
# A Monte Carlo case gets the mean of several fits, which is slow on the larger graphs. The
# values recorded for the real data sets come from one long simulation where coef_slack is
# zero, and otherwise from a mean of fits at ergm's defaults, so this script reproduces
# them only to within Monte Carlo error.
suppressMessages({
  library(ergm)
  library(jsonlite)
})

N_FITS <- 10

args <- commandArgs(trailingOnly = TRUE)
data_folder <- if (identical(args[1], "--data")) args[2]
if (!is.null(data_folder)) args <- args[-(1:2)]
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
target <- file.path(dirname(script), "reference.json")

# Generate the tables of a 30-node graph by integer arithmetic, as reference.py does.
generate <- function(directed) {
  id <- 0:29
  pairs <- expand.grid(source = id, target = id)
  i <- pairs$source
  j <- pairs$target
  draw <- ((31 * i + 17 * j + 7)^2 * (i + 3 * j + 1)) %% 1009
  tied <- draw < ifelse(i %% 3 == j %% 3, 300, 100) & (if (directed) i != j else i < j)
  nodes <- data.frame(id = id, group = c("a", "b", "c")[id %% 3 + 1], age = 20 + (7 * id) %% 11)
  list(edges = pairs[tied, ], nodes = nodes)
}

is_generated <- function(dataset) startsWith(dataset, "generated")

# Return the network, with the pair covariate X and, if asked, a tenth of pairs unobserved.
load_network <- function(dataset, missing = FALSE) {
  directed <- dataset %in% c("sampson", "generated_directed")
  read <- function(name) read.csv(file.path(data_folder, dataset, paste0(name, ".csv")))
  tables <- if (is_generated(dataset)) {
    generate(directed)
  } else {
    list(edges = read("edges"), nodes = read("nodes"))
  }
  n <- nrow(tables$nodes)
  net <- network.initialize(n, directed = directed)
  net <- add.edges(net, tables$edges$source + 1, tables$edges$target + 1)
  for (name in names(tables$nodes)) net %v% name <- tables$nodes[[name]]
  i <- row(diag(n)) - 1
  j <- col(diag(n)) - 1
  if (missing) net[which((i + j) %% 10 == 3 & (if (directed) i != j else i < j), TRUE)] <- NA
  list(net = net, X = ((if (directed) 2 * i + 3 * j else i * j) %% 7) / 7)
}

as_formula <- function(dataset, terms, missing = FALSE) {
  as.formula(paste("net ~", terms), list2env(load_network(dataset, isTRUE(missing))))
}

quietly <- function(value) suppressMessages(suppressWarnings(value))
as_array <- function(values) as.list(unname(values))
criteria <- function(fit) list(loglik = as.numeric(logLik(fit)), aic = AIC(fit), bic = BIC(fit))

# Fit ergm's design matrix again, because ergm's own tolerance is loose.
tight_fit <- function(formula) {
  design <- quietly(ergmMPLE(formula))
  x <- design$predictor
  control <- glm.control(epsilon = 1e-14, maxit = 100)
  fit <- quietly(glm.fit(x, design$response, design$weights, family = binomial(), control = control))
  p <- fit$fitted.values
  list(
    coef = fit$coefficients,
    se = sqrt(diag(solve(crossprod(x, x * design$weights * p * (1 - p))))),
    loglik = sum(design$weights * dbinom(design$response, 1, p, log = TRUE))
  )
}

# Each of these takes a case, and returns the fields to replace in it.
statistics <- function(case) {
  values <- summary(as_formula(case[[1]], case[[2]]))
  list(case[[1]], case[[2]], as_array(names(values)), as_array(values))
}

mple <- function(case) {
  fit <- tight_fit(as_formula(case$dataset, case$formula))
  list(
    names = as_array(names(fit$coef)), coef_tight = as_array(fit$coef),
    log_pseudolikelihood = fit$loglik
  )
}

exact <- function(case) {
  formula <- as_formula(case$dataset, case$formula, case$missing)
  fit <- tight_fit(formula)
  c(
    list(names = as_array(names(fit$coef)), coef_tight = as_array(fit$coef), se_tight = as_array(fit$se)),
    criteria(quietly(ergm(formula)))
  )
}

# A slack is two standard errors of the mean over the fits, and widens the test's tolerance.
monte_carlo <- function(case) {
  formula <- as_formula(case$dataset, case$formula, case$missing)
  fits <- lapply(seq_len(N_FITS), function(seed) {
    quietly(ergm(formula, control = control.ergm(seed = seed, MCMLE.effectiveSize = 500)))
  })
  over_fits <- function(measure) do.call(rbind, lapply(fits, measure))
  slack <- function(values) 2 * apply(values, 2, sd) / sqrt(N_FITS)
  coefs <- over_fits(coef)
  errors <- over_fits(function(fit) sqrt(diag(vcov(fit, sources = "model"))))
  logliks <- over_fits(function(fit) as.numeric(logLik(fit)))
  list(
    names = as_array(colnames(coefs)),
    coef = as_array(colMeans(coefs)), coef_slack = as_array(slack(coefs)),
    se = as_array(colMeans(errors)), se_slack = as_array(slack(errors)),
    loglik = mean(logliks), loglik_slack = slack(logliks)
  )
}

separation <- function(case) {
  fit <- quietly(ergm(as_formula("faux_mesa_high", case$formula)))
  coefs <- lapply(as_array(coef(fit)), function(x) if (is.finite(x)) x else format(x))
  errors <- as_array(summary(fit)$coefficients[, "Std. Error"])
  c(list(names = as_array(names(coef(fit))), coef = coefs, se = errors), criteria(fit))
}

compute <- list(
  statistics = statistics, more_statistics = statistics, mple = mple, exact = exact,
  monte_carlo = monte_carlo, separation = separation
)
sections <- if (length(args)) args else setdiff(names(compute), "more_statistics")

# The file has one case on each line, and the lines of the other cases stay as they are.
lines <- readLines(target)
section <- ""
for (k in seq_along(lines)) {
  if (startsWith(lines[k], '"')) section <- strsplit(lines[k], '"')[[1]][2]
  if (!section %in% sections || !grepl("^ *[[{]", lines[k])) next
  case <- parse_json(sub(",$", "", lines[k]))
  is_row <- is.null(names(case))
  dataset <- if (is_row) case[[1]] else c(case$dataset, "faux_mesa_high")[1]
  if (is.null(data_folder) && !is_generated(dataset)) next
  answer <- compute[[section]](case)
  if (is_row) case <- answer else case[names(answer)] <- answer
  text <- toJSON(case, auto_unbox = TRUE, digits = NA)
  lines[k] <- paste0(sub("[[{].*", "", lines[k]), text, if (endsWith(lines[k], ",")) ",")
}
writeLines(lines, target)
