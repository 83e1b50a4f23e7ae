from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI

model = ChatOpenAI(model="m", stream_usage=True, max_retries=0)
chain = ChatPromptTemplate([("human", "Say {what}")]) | model | StrOutputParser() | (lambda text: text.upper())
