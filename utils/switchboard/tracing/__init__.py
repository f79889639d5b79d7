"""Tracing: OpenTelemetry spans for any LangGraph graph, a local store of runs, and export to vendors."""

from switchboard.tracing.runs import Run, Span, SpanScore, describe_sources

__all__ = ["Run", "Span", "SpanScore", "describe_sources"]
