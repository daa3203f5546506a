# The primary analysis of a Blindmark report, repeated from its raw export.
# Usage: Rscript report.R report.raw.csv
{% if random %}
suppressPackageStartupMessages(library(lmerTest))
{% endif %}

{% include "reading.R" %}
d <- d[d${{ factor }} %in% compared, ]
{% if is_accuracy %}
d <- d[d$expected != "", ]
d$score <- as.numeric(d$value == d$expected)
{% else %}
d$score <- as.numeric(d$score)
{% endif %}
d$level <- factor(match(d${{ factor }}, compared))
ends <- {{ ends }}

{% if is_confounded and has_fixed %}
# Part of the other factors changes only together with the levels, and counts as the levels' own.
# The model allows for the rest: the combinations that the levels cannot mimic.
rest <- scale(model.matrix(~ {{ others|join(" + ") }}, d)[, -1, drop = FALSE], scale = FALSE)
basis <- with(svd(rest), u[, d > 1e-6, drop = FALSE]) * sqrt(nrow(d))
shared <- crossprod(qr.Q(qr(model.matrix(~ 0 + level, d))), basis) / sqrt(nrow(d))
d$others <- basis %*% with(eigen(crossprod(shared)), vectors[, values < 1 - 1e-9, drop = FALSE])

{% endif %}
{% set fixed = [] if not has_fixed else ["others"] if is_confounded else others %}
{% if random %}
model <- lmer({{ (["score ~ 0 + level"] + fixed + random)|join(" + ") }}, d)
{% else %}
# The design identifies no random term.
model <- lm({{ (["score ~ 0 + level"] + fixed)|join(" + ") }}, d)
{% endif %}
print(summary(model), correlation = FALSE)

# Degrees of freedom are at most the square of the raters' or the pages' own.
spare <- function(unit) {
  units <- length(unique(unit))
  cells <- nrow(unique(data.frame(unit, d$level)))
  max(units - length(compared), cells - units - length(compared) + 1)
}
most <- min(spare(d$rater), spare(d$page))^2

{% if random %}
beta <- fixef(model)
design <- getME(model, "X")
{% else %}
beta <- coef(model, complete = FALSE)
design <- model.matrix(model)[, names(beta), drop = FALSE]
{% endif %}
test <- function(weights, ends) {
  estimate <- sum(weights * beta)
{% if random %}
  se <- sqrt(as.numeric(weights %*% vcov(model) %*% weights))
  df <- min(contest1D(model, weights)$df, most)
{% else %}
  se <- sqrt(as.numeric(weights %*% vcov(model, complete = FALSE) %*% weights))
  df <- min(df.residual(model), most)
{% endif %}
  cut <- pmin(pmax(estimate + c(0, -1, 1) * qt(0.975, df) * se, ends[1]), ends[2])
  data.frame(estimate = cut[1], se, df, low = cut[2], high = cut[3], p = 2 * pt(-abs(estimate) / se, df))
}

# A level's mean, with the other factors at the sample's own mix.
at <- function(level) replace(colMeans(design), seq_along(compared), seq_along(compared) == level)
means <- do.call(rbind, lapply(seq_along(compared), function(level) test(at(level), ends)))
cat("\nMeans\n")
print(cbind(level = compared, means[c("estimate", "low", "high")]), digits = 4, row.names = FALSE)

pairs <- combn(length(compared), 2)
width <- c(-1, 1) * diff(ends)
found <- do.call(rbind, apply(pairs, 2, function(pair) test(at(pair[1]) - at(pair[2]), width)))
{% include "differences.R" %}
