"""The default recognisers, which `skstroke` itself exports."""
