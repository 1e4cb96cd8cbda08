"""The mathematics: estimators, assessment, limit laws and design variance."""
