"""The second format."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade():
    add_logo_and_pages()
    keep_progress_and_output()
    mark_organisers_entries()
    let_corrections_be_drafts()
    let_files_be_resent()
    let_ablations_name_their_system()
    remember_sent_forms()
    keep_readings()
    count_refusals()
    add_announcements()
    add_images()
    confirm_addresses_and_identities()
    add_fields_and_phase_rules()
    name_overall_boards()
    place_datasets_in_entries()
    let_teams_select_in_each_track()


def add_fields_and_phase_rules():
    json = sa.JSON(none_as_null=True)
    for table, name, kind, default in (
        ("benchmarks", "fields", json, "[]"),
        ("systems", "fields", json, "{}"),
        ("teams", "unofficial", sa.Boolean(), sa.false()),
        ("phases", "contrastive", INTEGER, "0"),
        ("phases", "anonymous", sa.Boolean(), sa.false()),
        ("phases", "carry_over", sa.Text(), None),
        ("phases", "salt", sa.Text(), ""),
        ("submissions", "climbed", sa.Boolean(), None),
        ("standings", "contrastive_ids", json, None),
    ):
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )
    op.execute(sa.table("phases", sa.column("salt")).update().values(salt=secrets.token_hex(24)))


def let_files_be_resent():
    op.add_column("submissions", sa.Column("resent_at", sa.DateTime(), nullable=True))


def let_ablations_name_their_system():
    op.add_column("baselines", sa.Column("ablation_of", sa.Text(), nullable=True))


def add_announcements():
    op.create_table(
        "announcements",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("benchmark_id", INTEGER, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["benchmark_id"],
            ["benchmarks.id"],
            name=op.f("fk_announcements_benchmark_id_benchmarks"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_announcements")),
    )
    op.create_index(op.f("ix_announcements_benchmark_id"), "announcements", ["benchmark_id"])


def add_images():
    op.add_column("benchmarks", sa.Column("images", sa.JSON(none_as_null=True), nullable=True))


def confirm_addresses_and_identities():
    for column in ("confirmed_email", "identity"):
        op.add_column("users", sa.Column(column, sa.Text(), nullable=True))
        op.create_index(op.f(f"ix_users_{column}"), "users", [column], unique=True)
    op.add_column(
        "benchmarks",
        sa.Column(
            "require_confirmed_email", sa.Boolean(), nullable=False, server_default=sa.false()
        ),
    )


def count_refusals():
    op.create_table(
        "refusal_counts",
        sa.Column("benchmark_id", INTEGER, nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("files", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["benchmark_id"],
            ["benchmarks.id"],
            name=op.f("fk_refusal_counts_benchmark_id_benchmarks"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("benchmark_id", "cause", name=op.f("pk_refusal_counts")),
    )


def keep_readings():
    op.create_table(
        "readings",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["blob"], ["blobs.sha256"], name=op.f("fk_readings_blob_blobs"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_readings")),
    )
    op.create_index(op.f("ix_readings_blob"), "readings", ["blob"])


def remember_sent_forms():
    op.create_table(
        "sent_forms",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=True),
        sa.Column("last_of", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_sent_forms")),
    )
    op.create_index(op.f("ix_sent_forms_expires_at"), "sent_forms", ["expires_at"])
    op.create_index(op.f("ix_sent_forms_last_of"), "sent_forms", ["last_of"])


def mark_organisers_entries():
    op.add_column(
        "submissions",
        sa.Column("by_organiser", sa.Boolean(), nullable=False, server_default=sa.false()),
    )


def let_corrections_be_drafts():
    op.add_column("drafts", sa.Column("split", sa.Text(), nullable=True))


def keep_progress_and_output():
    op.add_column("jobs", sa.Column("progress", INTEGER, nullable=True))
    op.add_column("jobs", sa.Column("output", sa.Text(), nullable=True))


def add_logo_and_pages():
    op.add_column("benchmarks", sa.Column("logo", sa.Text(), nullable=True))
    op.add_column("benchmarks", sa.Column("pages", sa.JSON(none_as_null=True), nullable=True))


def name_overall_boards():
    benchmarks = sa.table("benchmarks", sa.column("id"), sa.column("overall", sa.JSON()))
    for number, datasets in op.get_bind().execute(sa.select(benchmarks)).all():
        board = {"datasets": datasets, "weights": "equal", "absent": "unranked"}
        ours = benchmarks.update().where(benchmarks.c.id == number)
        op.get_bind().execute(ours.values(overall={"overall": board} if datasets else {}))


def place_datasets_in_entries():
    op.add_column("datasets", sa.Column("file", sa.Text(), nullable=True))


def let_teams_select_in_each_track():
    with op.batch_alter_table("selections") as table:
        table.drop_constraint(op.f("pk_selections"), type_="primary")
        table.create_primary_key(
            op.f("pk_selections"), ["phase_id", "dataset_id", "team_id", "variant_id"]
        )
