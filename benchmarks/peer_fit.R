# Print the CPU seconds and the deviance of one fit, with the package's default settings.
# Usage: Rscript peer_fit.R RATINGS.csv CALL
suppressMessages({library(lme4); library(ordinal)})
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = c(task = "factor", worker = "factor"), stringsAsFactors = TRUE)
spent <- c()
while (sum(spent) < 1)
  spent <- c(spent, sum(system.time(model <- suppressMessages(eval(str2lang(arguments[2]))))[1:2]))
cat(min(spent), -2 * as.numeric(logLik(model)))
