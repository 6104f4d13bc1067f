"""The Streamlit app. It holds no graph logic: it calls the core and shows what comes back."""
