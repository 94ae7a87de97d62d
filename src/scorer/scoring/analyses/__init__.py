"""What an audit and a model's diagnosis add to the report. Each analysis gives plain JSON values."""
