"""This folder plans and sends requests, within limits and a budget. It knows no verdict or report."""
