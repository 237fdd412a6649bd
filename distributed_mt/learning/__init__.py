"""The parts of maximum-likelihood learning that do not involve the chains."""
