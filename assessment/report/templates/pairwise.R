# The strengths of a Blindmark pairwise report, repeated from its raw export. It needs no package.
# Usage: Rscript report.R report.raw.csv

{% include "reading.R" %}

# Bradley and Terry's model with a side bias and Davidson's ties, as a log-linear model: the counts
# of each outcome, given who was left and who right. The last method's strength is held at 0.
leaning <- c(left = 0.5, tie = 0, right = -0.5)[c(TRUE, "tie" %in% d$value, TRUE)]
d$left <- match(d$left, compared)
d$right <- match(d$right, compared)
d$cell <- paste(d$left, d$right)
cells <- merge(unique(d[c("cell", "left", "right")]), data.frame(value = names(leaning)))
row <- match(paste(d$cell, d$value), paste(cells$cell, cells$value))
cells$count <- tabulate(row, nrow(cells))
own <- diag(length(compared))[, -length(compared), drop = FALSE]
x <- cbind(own[cells$left, , drop = FALSE] - own[cells$right, , drop = FALSE], bias = 1)
x <- cbind(x * leaning[cells$value], log_nu = cells$value == "tie")
totals <- outer(cells$cell, unique(cells$cell), "==")
model <- glm.fit(cbind(totals, x), cells$count, family = poisson(), control = list(epsilon = 1e-10))
beta <- tail(model$coefficients, ncol(x))
# Without ties there is no nu, and where the sides never change there is no bias.
x <- x[, !is.na(beta), drop = FALSE]
beta <- beta[!is.na(beta)]

# How each outcome moves the estimates.
chance <- model$fitted.values / ave(cells$count, cells$cell, FUN = sum)
score <- x - rowsum(chance * x, cells$cell)[cells$cell, , drop = FALSE]
influence <- score %*% solve(crossprod(score, model$fitted.values * score))

# The variance of independent answers, plus what a sandwich estimate adds for raters and for pages.
test <- function(strengths) {
  weights <- replace(0 * beta, seq_len(ncol(own)), head(strengths, -1))
  moves <- drop(influence %*% weights)
  variances <- ave(chance * moves^2, cells$cell, FUN = sum)[row]
  noise <- sum(variances)
  parts <- sapply(list(d$rater, d$page), function(unit) {
    leverage <- rowsum(variances, unit) / noise
    scale <- 1 / sqrt(pmax(1 - leverage, 1e-12))
    between <- if (anyDuplicated(unit)) sum((rowsum(moves[row], unit) * scale)^2) else noise
    c(between = between, df = max(1 / sum((leverage * scale)^2), 1))
  })
  above <- parts[, parts["between", ] > noise, drop = FALSE]
  variance <- noise + sum(above["between", ] - noise)
  # Satterthwaite's degrees of freedom, and at most the square of the raters' or the pages' own.
  df <- min(1 / sum((above["between", ] / variance)^2 / above["df", ]), parts["df", ]^2, nrow(d) - 1)
  estimate <- sum(weights * beta)
  se <- sqrt(variance)
  ends <- estimate + c(-1, 1) * qt(0.975, df) * se
  data.frame(estimate, se, df, low = ends[1], high = ends[2], p = 2 * pt(-abs(estimate) / se, df))
}

at <- function(level) (seq_along(compared) == level) - 1 / length(compared)
strengths <- do.call(rbind, lapply(seq_along(compared), function(level) test(at(level))))
cat("\nLog strengths, centred on 0\n")
print(cbind(level = compared, strengths[c("estimate", "low", "high")]), digits = 4, row.names = FALSE)
cat(sprintf("\nBias towards the left: %.4f. Davidson's nu: %.4f.\n", beta["bias"], exp(beta["log_nu"])))

pairs <- combn(length(compared), 2)
found <- do.call(rbind, apply(pairs, 2, function(pair) test(at(pair[1]) - at(pair[2]))))
{% include "differences.R" %}
