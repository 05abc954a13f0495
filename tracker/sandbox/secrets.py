"""The usual places of secrets, and of sockets that would act outside."""

import re

_PLACES = """
    ~/.ssh $SSH_AUTH_SOCK ~/.gnupg $GNUPGHOME ~/.password-store $XDG_DATA_HOME/keyrings
    $XDG_DATA_HOME/kwalletd ~/.1password $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/sops ~/.vault-token
    ~/.aws $AWS_SHARED_CREDENTIALS_FILE $AWS_WEB_IDENTITY_TOKEN_FILE ~/.azure $AZURE_CONFIG_DIR
    $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS ~/.boto ~/.s3cfg ~/.oci
    ~/.kube $KUBECONFIG ~/.terraform.d/credentials.tfrc.json ~/.terraformrc
    ~/.pulumi/credentials.json $XDG_CONFIG_HOME/doctl $XDG_CONFIG_HOME/rclone
    ~/.fly/config.yml ~/.pgpass ~/.my.cnf
    ~/.netrc ~/.git-credentials $XDG_CONFIG_HOME/git/credentials ~/.git-credential-cache
    $XDG_CACHE_HOME/git/credential $XDG_CONFIG_HOME/gh $GH_CONFIG_DIR $XDG_CONFIG_HOME/hub
    $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/github-copilot
    ~/.npmrc $NPM_CONFIG_USERCONFIG ~/.yarnrc.yml ~/.pypirc $XDG_CONFIG_HOME/pypoetry/auth.toml
    $XDG_DATA_HOME/uv/credentials ~/.cargo/credentials ~/.cargo/credentials.toml
    $CARGO_HOME/credentials.toml ~/.gem/credentials $XDG_DATA_HOME/gem/credentials
    ~/.m2/settings.xml ~/.gradle/gradle.properties $XDG_CONFIG_HOME/composer/auth.json
    ~/.docker $DOCKER_CONFIG $XDG_CONFIG_HOME/containers/auth.json
    $XDG_CACHE_HOME/huggingface/token ~/.mozilla $XDG_CONFIG_HOME/google-chrome
    $XDG_CONFIG_HOME/chromium ~/.bash_history ~/.zsh_history ~/.Xauthority
    ~/.continue $XDG_CONFIG_HOME/crush $XDG_DATA_HOME/crush $XDG_DATA_HOME/amp
    $XDG_CONFIG_HOME/stripe
    $XDG_RUNTIME_DIR /run/user /run/secrets /run/dbus /run/systemd/private /run/docker.sock
    /run/podman /run/containerd
"""
PLACES = tuple(_PLACES.split())
SOCKETS = ("GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS")
NPM_SETTING = re.compile(
    r"\s*((@[\w.-]+:)?registry|(https?-|no)?proxy|ca(file)?|strict-ssl|cache|store-dir)\s*=[^@]*$"
)
