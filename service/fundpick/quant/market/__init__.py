"""The market's calendar, its cleaned series, the funds' facts, and which funds are eligible."""
