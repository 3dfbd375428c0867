# Rscript mgcv.R TRAIN.csv TEST.csv: prints the seconds of the fit, then a probability for each test row.
suppressMessages(library(mgcv))
files <- commandArgs(trailingOnly = TRUE)
train <- read.csv(files[1], stringsAsFactors = TRUE, na.strings = character())
test <- read.csv(files[2], stringsAsFactors = TRUE, na.strings = character())
terms <- character()
for (name in setdiff(names(train), "y")) {
  values <- train[[name]]
  if (is.factor(values)) {
    test[[name]] <- factor(test[[name]], levels(values))
    test[[name]][is.na(test[[name]])] <- names(which.max(table(values)))
    term <- if (nlevels(values) > 2) sprintf('s(%s, bs = "re")', name) else name
  } else {
    distinct <- length(unique(values))
    term <- if (distinct > 3) sprintf('s(%s, bs = "cr", k = %d)', name, min(10, distinct)) else name
  }
  terms <- c(terms, term)
}
formula <- reformulate(terms, "y")
seconds <- system.time(fit <- bam(formula, binomial, train, discrete = TRUE, nthreads = 2))
cat(seconds[["elapsed"]], predict(fit, test, type = "response", discrete = FALSE), sep = "\n")
