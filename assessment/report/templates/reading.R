options(width = 120)
path <- c(commandArgs(trailingOnly = TRUE), "report.raw.csv")[1]
raw <- read.csv(path, colClasses = "character", na.strings = character(), encoding = "UTF-8")
names(raw)[1] <- "item"  # It follows a byte-order mark.

# Main items, from raters who were not excluded.
compared <- {{ levels }}
d <- raw[raw$role == "main" & raw$excluded == "" & raw$applicable == "yes", ]
d <- d[d$question == {{ question }}, ]
d$page <- ifelse(d$page == "", paste("item", d$item), paste("page", d$page))
if ("document" %in% names(d)) d$page <- ifelse(d$document == "", d$page, paste("document", d$document))
