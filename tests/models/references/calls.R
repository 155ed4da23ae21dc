# Run the printed calls and scripts in each folder as a user would, and save the estimates there as JSON.
# Usage: Rscript calls.R FOLDER...
suppressMessages({library(lme4); library(ordinal)})
estimates <- function(model) list(
  deviance = -2 * as.numeric(logLik(model)), estimates = I(unname(coef(summary(model))[, 1])))
attempt <- function(code) tryCatch(estimates(code), error = function(error) conditionMessage(error))

for (folder in commandArgs(trailingOnly = TRUE)) {
  setwd(folder)
  call <- readLines("call.R", encoding = "UTF-8")
  run <- function(...) attempt({
    data <<- read.csv("ratings.csv", ...)
    eval(str2lang(call), globalenv())
  })
  data <- NULL
  found <- list(
    call = call,
    default = run(),
    factors = run(stringsAsFactors = TRUE, check.names = FALSE),
    script = attempt({capture.output(source("model.R")); model}))
  writeLines(jsonlite::toJSON(found, digits = I(9), auto_unbox = TRUE), "found.json")
}
