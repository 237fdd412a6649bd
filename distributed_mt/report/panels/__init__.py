"""What there is to plot, by subject. Each function returns panels, or raises to say why not."""
