"""Tables: text files, spreadsheets, Parquet and DataFrames."""
