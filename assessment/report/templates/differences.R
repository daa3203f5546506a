found <- cbind(first = compared[pairs[1, ]], second = compared[pairs[2, ]], found)
found$p_holm <- p.adjust(found$p, "holm")
{% if planned %}
# The planned contrast is judged by p, and all others by Holm's p.
planned <- {{ planned }}
found$planned <- found$first %in% planned & found$second %in% planned
{% endif %}
cat("\nDifferences, the first minus the second\n")
print(found, digits = 4, row.names = FALSE)

# What the report had when this script was written.
estimates <- {{ estimates }}
errors <- {{ errors }}
cat(sprintf(
  "\nLargest gap to the report: %.6f in an estimate, %.3f%% in a standard error\n",
  max(abs(found$estimate - estimates)), 100 * max(abs(found$se / errors - 1))
))
