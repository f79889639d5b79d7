"""E-mail, Instagram, TikTok and Chatwoot: each is a way to read an event, and a way to write a reply."""

from switchboard.support.channels.events import Channel, Inbound, Skipped
from switchboard.support.channels.gateway import CHANNELS, Delivery, Gateway, sample_event

__all__ = ["CHANNELS", "Channel", "Delivery", "Gateway", "Inbound", "Skipped", "sample_event"]
