"""What a person should see in a change though the gate passed, read with no model."""
