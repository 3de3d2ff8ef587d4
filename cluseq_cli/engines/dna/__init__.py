"""DNA, judged group by group: near copies, then relatives, then likeness of composition."""
