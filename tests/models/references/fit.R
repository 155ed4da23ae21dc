# Fit one model with lme4, lmerTest or ordinal, and print the estimates as JSON.
# Usage: Rscript fit.R RATINGS.csv CALL
suppressMessages({library(lmerTest); library(ordinal); library(jsonlite)})
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = c(task = "factor", worker = "factor"))
for (name in intersect(c("speaker", "content"), names(data))) data[[name]] <- factor(data[[name]])
for (name in c("task", "worker"))
  data[[name]] <- factor(data[[name]], sort(levels(data[[name]]), method = "radix"))

call <- str2lang(arguments[2])
controls <- switch(as.character(call[[1]]),
  # Either optimiser can stall at a zero variance, so the better of the two is kept.
  lmer = list(lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9, maxfun = 1e5)),
              lmerControl(optimizer = "nloptwrap", optCtrl = list(xtol_abs = 1e-9, ftol_abs = 1e-11))),
  # With its default tolerance, glmer is itself off by up to 1 in the deviance.
  glmer = list(glmerControl(optimizer = "bobyqa", optCtrl = list(rhobeg = 0.05, rhoend = 1e-8), tolPwrss = 1e-12)),
  clmm = list(clmm.control(gradTol = 1e-6)))
models <- lapply(controls, function(control) {
  call$control <- control
  suppressMessages(eval(call, globalenv()))
})
model <- models[[which.max(sapply(models, logLik))]]

table <- coef(summary(model))
tests <- if (inherits(model, "lmerMod")) anova(model)
first_effects <- function(term) head(ranef(model)[[term]][["(Intercept)"]], 5)
cat(toJSON(digits = I(9), auto_unbox = TRUE, list(
  call = arguments[2],
  deviance = -2 * as.numeric(logLik(model)),
  sds = I(sort(c(unname(unlist(lapply(VarCorr(model), function(block) sqrt(diag(block))))),
                 if (inherits(model, "lmerMod")) sigma(model)))),
  covariances = I(sort(as.numeric(unlist(lapply(VarCorr(model), function(block) block[lower.tri(block)]))))),
  f = I(as.numeric(tests[["F value"]])),
  df_error = I(as.numeric(tests[["DenDF"]])),
  estimates = I(unname(table[, 1])),
  errors = I(unname(table[, 2])),
  df = I(if ("df" %in% colnames(table)) unname(table[, "df"]) else numeric()),
  task_effects = first_effects("task"),
  worker_effects = first_effects("worker"))))
